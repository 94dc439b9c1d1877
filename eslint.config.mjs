import js from "@eslint/js";
import globals from "globals";

const olderThanThisCheck = ["static/js/site.js"];

const fromTheCatalog = { gettext: "readonly", ngettext: "readonly", pgettext: "readonly", interpolate: "readonly" };

export default [
  { ignores: [".*/", ...olderThanThisCheck] },
  js.configs.recommended,
  { files: ["static/js/**"], languageOptions: { globals: { ...globals.browser, ...fromTheCatalog } } },
];
