"""A stand-in for a model on loopback: it records each request, makes the given calls, and stops."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWER = "Done with the ocelot."
RESULT_TYPES = ("tool_result", "function_call_output")


class MockModel(ThreadingHTTPServer):
    """Speaks the streams of Anthropic, OpenAI and Gemini. As a proxy it refuses everything."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        # The end of a tool's name and its arguments, for each call of the turn.
        self.calls = []
        # Only the requests of the turn itself, and not those for a title or a summary.
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def next_call(self, request):
        names = [node["name"] for node in nodes(request.get("tools", [])) if has_name(node)]
        if not any(name.endswith(self.calls[0][0]) for name in names):
            return None
        self.requests.append(request)
        step = len(tool_results(request))
        if step >= len(self.calls):
            return None
        ending, arguments = self.calls[step]
        name = min((name for name in names if name.endswith(ending)), key=len)
        return {"id": f"call_{step}", "name": name, "arguments": arguments}


class Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_error(403)

    do_GET = do_HEAD = do_CONNECT

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.split("?")[0]
        stream = next((stream for end, stream in STREAMS.items() if path.endswith(end)), None)
        if stream is None:
            return self.send_error(404)
        call = self.server.next_call(json.loads(body))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in stream(call):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def nodes(value):
    """Every object inside a JSON value."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for inner in value if isinstance(value, list) else []:
        yield from nodes(inner)


def has_name(node):
    return isinstance(node.get("name"), str)


def tool_results(request):
    history = [request.get(key) for key in ("messages", "contents", "input")]
    return [
        node
        for node in nodes(history)
        if node.get("role") == "tool"
        or node.get("type") in RESULT_TYPES
        or "functionResponse" in node
    ]


def anthropic(call):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{call['id'] if call else 'end'}", "role": "assistant", "model": "mock"}
    if call:
        block = {"type": "tool_use", "id": call["id"], "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["arguments"])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": ANSWER}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def openai_chat(call):
    delta, stop = {"content": ANSWER}, "stop"
    if call:
        function = {"name": call["name"], "arguments": json.dumps(call["arguments"])}
        tool_call = {"index": 0, "id": call["id"], "type": "function", "function": function}
        delta, stop = {"tool_calls": [tool_call]}, "tool_calls"
    return [
        {"id": "m", "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        {"id": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": stop}]},
    ]


def openai_responses(call):
    text = {"type": "output_text", "text": ANSWER}
    item = {"type": "message", "id": "m", "role": "assistant", "content": [text]}
    if call:
        item = {"type": "function_call", "call_id": call["id"], "name": call["name"]}
        item["arguments"] = json.dumps(call["arguments"])
    return [
        {"type": "response.created", "response": {"id": "r"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r"}},
    ]


def gemini(call):
    part = {"text": ANSWER}
    if call:
        part = {"functionCall": {"name": call["name"], "args": call["arguments"]}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate]}]


STREAMS = {
    "/messages": anthropic,
    "/chat/completions": openai_chat,
    "/responses": openai_responses,
    ":streamGenerateContent": gemini,
}
