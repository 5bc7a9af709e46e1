import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error", "no-eval": "error" } },
  { files: ["src/viewer/**", "tests/**"], languageOptions: { globals: globals.browser } },
  { ignores: ["src/viewer/**"], languageOptions: { globals: globals.node } },
];
