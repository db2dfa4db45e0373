// CommonJS, so that NODE_PATH finds these packages where .ci/install puts them.
const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["server/web/page/vendor/"] },
  {
    files: ["server/web/page/**/*.js"],
    languageOptions: { sourceType: "module", globals: { ...globals.browser, d3: "readonly" } },
    rules: {
      ...js.configs.recommended.rules,
      eqeqeq: "error",
      "prefer-const": "error",
      // Stored text must stay text.
      "no-restricted-properties": ["error", { property: "innerHTML" }, { property: "outerHTML" }, { property: "insertAdjacentHTML" }],
    },
  },
];
