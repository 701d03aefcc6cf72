import js from '@eslint/js';
import globals from 'globals';

export default [
  {ignores: ['build/']},
  js.configs.recommended,
  {
    rules: {
      eqeqeq: 'error',
      'max-lines-per-function': ['error', 70],
      'no-restricted-properties': ['error', ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => (
        {property, message: 'Users’ text must stay text.'}))],
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  {files: ['web/**'], languageOptions: {globals: globals.browser}},
  // These run in Node, and hand functions to the browser.
  {files: ['bench/**', 'tests/**'], languageOptions: {globals: {...globals.node, ...globals.browser}}},
];
