import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["dist", "src/gen"] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "max-len": ["error", { code: 110, ignoreUrls: true }],
      // Names and messages come from users, and must stay text.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
  {
    files: ["**/*.js"],
    languageOptions: {
      globals: { console: "readonly", process: "readonly", URL: "readonly", WebAssembly: "readonly" },
    },
  },
  {
    files: ["src/**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  {
    // A game imports the library with a renderer of its own, or in Node.js with none.
    files: ["src/lib/**/*.ts"],
    rules: {
      "no-restricted-globals": ["error", "window", "document", "location", "requestAnimationFrame"],
      "no-restricted-imports": ["error", { patterns: ["three", "three/*", "**/view/**", "**/page/**"] }],
    },
  },
);
