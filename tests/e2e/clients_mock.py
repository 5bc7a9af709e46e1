"""A stand-in for a model on loopback: it records each request, calls one tool, and stops."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOOL = "memory_search"


class MockModel(ThreadingHTTPServer):
    """Speaks Anthropic's and OpenAI's streams. As a proxy it refuses everything, at once."""

    def __init__(self, query):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.arguments = json.dumps({"query": query})
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_error(403)

    do_GET = do_HEAD = do_CONNECT

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.split("?")[0]
        stream = {"/v1/messages": anthropic, "/v1/chat/completions": openai}.get(path)
        if stream is None:
            return self.send_error(404)
        request = json.loads(body)
        names = [tool.get("function", tool)["name"] for tool in request.get("tools", [])]
        tool = next((name for name in names if name.endswith(TOOL)), None)
        if tool:
            self.server.requests.append(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in stream(None if tool_results(request) else tool, self.server.arguments):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def tool_results(request):
    results = [message for message in request["messages"] if message["role"] == "tool"]
    for message in request["messages"]:
        if isinstance(message.get("content"), list):
            results += [part for part in message["content"] if part["type"] == "tool_result"]
    return results


def anthropic(tool, arguments):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "m", "role": "assistant", "model": "mock", "content": [], "usage": usage}
    if tool:
        block = {"type": "tool_use", "id": "call", "name": tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": arguments}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    stop = {"stop_reason": "tool_use" if tool else "end_turn"}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(tool, arguments):
    function = {"name": tool, "arguments": arguments}
    call = {"index": 0, "id": "call", "type": "function", "function": function}
    delta = {"tool_calls": [call]} if tool else {"content": "Done."}
    stop = "tool_calls" if tool else "stop"
    return [
        {"id": "m", "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        {"id": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": stop}]},
    ]
