import tseslint from "typescript-eslint";

export default [
  { ignores: ["eslint.config.js"] },
  ...tseslint.configs.recommendedTypeChecked,
  { languageOptions: { parserOptions: { projectService: true } } },
];
