import {defineConfig} from '@playwright/test';
import dashboard from '../dashboard/playwright.config.js';
import {launchOptions} from './support/chromium.js';

export default defineConfig(dashboard, {
  outputDir: '../../build/editor-tests',
  use: {launchOptions, viewport: {width: 1180, height: 760}, actionTimeout: 60_000},
});
