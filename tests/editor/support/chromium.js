import {launchOptions as plain} from '../../dashboard/support/chromium.js';

// The view is drawn in software, so that it is the same with any GPU or none.
export const launchOptions = {
  ...plain,
  args: [...plain.args.filter((word) => word !== '--disable-gpu'), '--use-angle=swiftshader', '--enable-unsafe-swiftshader', '--disable-gpu-compositing', '--disable-gpu-rasterization'],
};
