/** Notes the last few maps of floats that the page gives the GPU. */
function watchTextures() {
  const gl = WebGL2RenderingContext.prototype;
  const {texSubImage2D} = gl;
  window.uploads = [];
  gl.texSubImage2D = function (...words) {
    if (words[8] instanceof Float32Array && words[4] > 1) window.uploads = [...window.uploads.slice(-8), {width: words[4], values: words[8]}];
    return texSubImage2D.apply(this, words);
  };
}

/** Works the editor's page as a person would, with the mouse and the keyboard. */
export class Artist {
  constructor(page) {
    this.page = page;
    this.inspector = page.getByRole('complementary');
    this.view = page.getByLabel('The terrain', {exact: true});
    this.pane = page.locator('.react-flow__pane');
  }

  async open(url) {
    await this.page.addInitScript(watchTextures);
    await this.page.goto(url);
    await this.page.locator('.react-flow').waitFor();
  }

  /** Until the view shows the job as it now is. */
  async settle() {
    await this.page.locator('#view:has([data-preview=ready]) > canvas[aria-busy=false]').waitFor();
  }

  /** The bytes of the last map of floats that the GPU was given. Where there is no water, it is the heights. */
  async shownHeights() {
    await this.settle();
    return Buffer.from(await this.page.evaluate(() => {
      const {values} = window.uploads.at(-1);
      return btoa(Array.from(new Uint8Array(values.buffer, values.byteOffset, values.byteLength), (byte) => String.fromCharCode(byte)).join(''));
    }), 'base64');
  }

  press(name) {
    return this.page.getByRole('button', {name, exact: true}).click();
  }

  card(name) {
    return this.page.locator(`.react-flow__node[data-id="${name}"]`);
  }

  /** A node's input, or else its result. */
  port(name, key) {
    return this.card(name).locator(key ? `.target[data-handleid="${key}"]` : `.source[data-handleid="${name}"]`);
  }

  select(name) {
    return this.card(name).locator('header').click();
  }

  /** A place on an element, as shares of its width and height. */
  async pointOn(locator, across = 0.5, down = 0.5) {
    await locator.waitFor();
    const {x, y, width, height} = await locator.boundingBox();
    return [x + across * width, y + down * height];
  }

  /** Each place is an element or a point. */
  async drag(from, to, beforeRelease = async () => {}) {
    const {mouse} = this.page;
    await mouse.move(...(Array.isArray(from) ? from : await this.pointOn(from)));
    await mouse.down();
    await mouse.move(...(Array.isArray(to) ? to : await this.pointOn(to)), {steps: 4});
    await beforeRelease();
    await mouse.up();
  }

  /** From the list of nodes that is open. */
  async pick(type) {
    await this.page.getByLabel('Search the nodes').fill(type);
    await this.page.getByRole('listbox').getByRole('option', {name: type, exact: true}).click();
  }

  async type(label, value) {
    const box = this.inspector.getByLabel(label, {exact: true});
    await box.fill(String(value));
    await box.press('Enter');
  }

  async clickGround(...places) {
    for (const place of places) await this.page.mouse.click(...await this.pointOn(this.view, ...place));
  }

  async save() {
    await this.press('Save');
    await this.page.getByRole('status').getByText('Saved', {exact: true}).waitFor();
  }
}
