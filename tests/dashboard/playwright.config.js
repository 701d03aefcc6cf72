import {defineConfig} from '@playwright/test';
import {launchOptions} from './support/chromium.js';

export default defineConfig({
  outputDir: '../../build/dashboard-tests',
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  workers: 1,
  timeout: 180_000,
  expect: {timeout: 60_000},
  use: {launchOptions, screenshot: 'only-on-failure'},
});
