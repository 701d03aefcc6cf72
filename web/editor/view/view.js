import {button, html, setText, svg} from '../../dashboard/dom.js';
import {causeOf} from '../api.js';
import {offersOf, searchNodes} from '../graph/search.js';
import {numberSlider} from '../inspector/number.js';
import {tidy} from '../job/edits.js';
import {NUMBER} from '../job/graph.js';
import {clamp, drag, dropDown, icon, iconButton, isTyping, tabs} from '../widgets.js';
import {Brush} from './brush.js';
import {Handles, takesCentre, takesLine} from './handles.js';
import {Viewport} from './viewport.js';

/** @import {GraphCommands} from '../graph/commands.js' */
/** @import {Previewer} from '../preview.js' */
/** @import {Session} from '../session.js' */
/** @import {Parameter} from '../types.js' */
/** @import {Stroke} from './painting.js' */

const sizeText = (/** @type {number[]} */ [x, z]) => (x === z ? `${x}²` : `${x} × ${z}`);

/**
 * The sky from above: its middle is noon, and its rim the horizon.
 * @param {Viewport} viewport
 */
function sunDial(viewport) {
  const sun = svg('circle', {class: 'sun', r: 6});
  const sky = svg('g', {}, svg('circle', {class: 'sky', r: 26}), svg('text', {y: -15}, document.createTextNode('N')), sun);
  const dial = svg('svg', {class: 'dial', viewBox: '-34 -34 68 68', role: 'img', 'aria-label': 'Sun'},
    svg('title', {}, document.createTextNode('Drag to move the sun')), sky);
  // It turns with the camera, so that up is always ahead.
  const turn = () => (viewport.isMap ? 0 : viewport.orbit.getAzimuthalAngle() * 180 / Math.PI);
  viewport.drawn.listen(() => {
    sky.setAttribute('transform', `rotate(${turn()})`);
    sun.setAttribute('transform', `rotate(${viewport.sun.azimuth}) translate(0 ${-26 * (1 - viewport.sun.elevation / 90)})`);
  });
  const move = (/** @type {PointerEvent} */ {clientX, clientY}) => {
    const {x, y} = new DOMPoint(clientX, clientY).matrixTransform(dial.getScreenCTM()?.inverse());
    viewport.moveSun({azimuth: Math.round(Math.atan2(x, -y) * 180 / Math.PI - turn()), elevation: Math.round(clamp(90 * (1 - Math.hypot(x, y) / 26), 3, 89))});
  };
  dial.addEventListener('pointerdown', (press) => {
    move(press);
    drag(press, move);
  });
  return dial;
}

/** The picture of the terrain, with the tools that lie over it. */
export class View {
  #readOut = html('p', {class: 'chip figure', 'aria-label': 'Under the pointer'});
  #status = html('p', {class: 'chip figure progress', 'aria-label': 'Progress of the preview'});
  #legend = html('div', 'chip legend');
  #legendKey = '';
  #options = html('div', 'tools panel options');
  /** @type {PointerEvent | undefined} */
  #pointer;
  /** @type {(() => void)[]} */
  #updates = [];

  /**
   * @param {HTMLElement} element
   * @param {Session} session
   * @param {GraphCommands} commands
   * @param {Previewer} previewer
   */
  constructor(element, session, commands, previewer) {
    this.session = session;
    this.commands = commands;
    this.previewer = previewer;
    const canvas = html('canvas', {'aria-label': 'The terrain'});
    element.append(canvas);
    const viewport = this.viewport = new Viewport(canvas);
    this.handles = new Handles(session, viewport);
    this.brush = new Brush(session, commands, viewport);
    element.append(this.handles.element, html('div', 'over top-left', this.#toolBar(), this.#options),
      html('div', 'over top-right', this.#viewBar(), sunDial(viewport)),
      html('div', 'over bottom-left', this.#legend, this.#readOut), html('div', 'over bottom-right', this.#status));

    previewer.overview.listen((packet) => {
      viewport.receive(packet);
      this.handles.receive(packet);
      if (packet.kind === 'graph') viewport.settled.send();
    });
    previewer.detail.listen((packet) => viewport.receiveDetail(packet));
    viewport.settled.listen(() => previewer.zoomTo(viewport.whole.heights && viewport.closeArea(session.map.size, session.previewSize)));
    for (const signal of [viewport.drawn, previewer.progressed, session.selected]) signal.listen(() => this.#update());
    for (const signal of [this.handles.changed, this.brush.changed]) signal.listen(() => this.#showOptions());
    canvas.addEventListener('pointermove', (event) => this.#read(this.#pointer = event));
    canvas.addEventListener('pointerleave', () => this.#read(this.#pointer = undefined));
    addEventListener('keydown', (event) => isTyping(event) || event.ctrlKey || event.metaKey || this.#press(event.key.toLowerCase()));
    this.#showOptions();
  }

  /** @param {string} key */
  #press(key) {
    const {brush, handles, viewport, session} = this;
    if (key === 'm') viewport.showMap(!viewport.isMap);
    if (key === 'f' && this.#pointer) viewport.frame();
    if (key === 'p') this.#togglePin();
    if (key === 'escape' && !brush.isOn && !handles.isDrawing) session.select([]);
    if (key === 'escape' || (key === 'enter' && handles.isDrawing)) this.#putDownTools();
    if (brush.isOn && (key === '[' || key === ']')) {
      brush.radius = tidy(brush.radius * (key === ']' ? 1.25 : 0.8), 2);
      this.#showOptions();
      if (this.#pointer) viewport.canvas.dispatchEvent(new PointerEvent('pointermove', this.#pointer));
    }
  }

  #putDownTools() {
    this.brush.turn(false);
    this.handles.draw(false);
  }

  #togglePin() {
    const {session} = this;
    const {node} = this.viewport.whole;
    const pinned = node === session.ground ? '' : node;
    session.show({pinned: session.pinned === undefined ? pinned : undefined});
  }

  /**
   * @param {HTMLElement} element
   * @param {() => boolean} isPressed
   */
  #toggle(element, isPressed) {
    this.#updates.push(() => element.ariaPressed = String(isPressed()));
    return element;
  }

  #toolBar() {
    const {session, brush} = this;
    const draw = button({class: 'button quiet', title: 'Draw a road, a river or an outline, or place a landform'}, () => {
      const typed = offersOf(session.catalogue).map((offer) => ({offer, type: session.graph.typeNamed(offer.start.type)}));
      const placed = typed.filter(({type}) => takesCentre(type) && type?.parameters[0].name === 'input');
      const {left, bottom} = draw.getBoundingClientRect();
      draw.blur();
      searchNodes([...typed.filter(({type}) => takesLine(type)), ...placed].map(({offer}) => offer), {x: left + 24, y: bottom + 32}, ({name, start}) => {
        this.#putDownTools();
        this.commands.add(name, start, {source: this.viewport.whole.node || undefined, takesOver: true});
        this.handles.draw(true);
      });
    }, icon('draw'), 'Draw');
    const brushButton = (/** @type {'sculpt' | 'mask'} */ kind, /** @type {string} */ title, /** @type {(Node | string)[]} */ ...content) => {
      const isOn = () => brush.isOn && brush.target?.isMask === (kind === 'mask');
      return this.#toggle(button({class: 'button quiet', title}, () => {
        const wasOn = isOn();
        this.#putDownTools();
        if (!wasOn) brush.start(kind).catch((error) => session.notice.send(causeOf(error)));
      }, ...content), isOn);
    };
    return html('div', 'tools panel', this.#toggle(draw, () => this.handles.isDrawing),
      brushButton('sculpt', 'Sculpt the ground with a brush', icon('sculpt'), 'Sculpt'),
      brushButton('mask', 'Paint a mask with a brush', icon('paint'), 'Paint mask'));
  }

  #viewBar() {
    const {session, viewport} = this;
    const mode = tabs([[false, '3D'], [true, 'Map']], (isMap) => viewport.showMap(isMap));
    const pinText = html('span', 'clipped');
    const pin = button({class: 'button quiet', title: 'Keep this ground in view, whatever is selected (P)', 'aria-label': 'Pin'},
      () => this.#togglePin(), icon('pin'), pinText);
    this.#updates.push(() => {
      mode.show(viewport.isMap);
      setText(pinText, viewport.whole.node);
    });
    const layers = /** @type {const} */ ([['color', 'Colour'], ['water', 'Water'], ['scatter', 'Scattered models'], ['contours', 'Contours']]).map(
      ([name, label]) => this.#toggle(iconButton(name, label, () => {
        viewport.shown[name] = !viewport.shown[name];
        viewport.redraw();
      }), () => viewport.shown[name]));
    const sizes = dropDown('Preview size', [257, 513, 1025, 2049].map((size) => [size, `${size}²`]), session.previewSize, (previewSize) => session.show({previewSize}));
    sizes.title = 'Samples along a side of the preview';
    return html('div', 'tools panel', this.#toggle(pin, () => session.pinned !== undefined), mode.element, ...layers, sizes,
      iconButton('fit', 'Show the whole map (F)', () => viewport.frame()));
  }

  #showOptions() {
    const {brush, handles, session} = this;
    const isLine = takesLine(session.graph.typeOf(session.current ?? ''));
    const note = (/** @type {string} */ text) => html('span', 'soft small', text);
    if (brush.isOn) {
      this.#options.replaceChildren(this.#brushOptions());
    } else if (handles.isDrawing) {
      this.#options.replaceChildren(note(`Click the ground to ${isLine ? 'add points' : 'place it'}.`), button('button', () => handles.draw(false), 'Done'));
    } else if (isLine) {
      this.#options.replaceChildren(note('Drag a point, or all with Shift. Right-click removes one.'), button('button', () => handles.draw(true), 'Add points'));
    }
    this.#options.hidden = !brush.isOn && !handles.isDrawing && !isLine;
    this.viewport.canvas.classList.toggle('aiming', brush.isOn || handles.isDrawing);
    this.#update();
  }

  #brushOptions() {
    const {brush} = this;
    /** @type {[Stroke, string][]} */
    const choices = brush.target?.isMask ? [['raise', 'Paint'], ['erase', 'Erase'], ['smooth', 'Smooth']] :
      [['raise', 'Raise'], ['lower', 'Lower'], ['smooth', 'Smooth'], ['flatten', 'Flatten'], ['erase', 'Erase']];
    const strokes = tabs(choices, (stroke) => strokes.show(brush.stroke = stroke));
    strokes.show(brush.stroke);
    const slider = (/** @type {'radius' | 'strength'} */ name, /** @type {string} */ label, /** @type {Partial<Parameter>} */ more) => (
      html('div', 'row set', html('span', 'label', label), numberSlider(/** @type {Parameter} */ ({name: `Brush ${name}`, type: 'number', unit: '', ...more}),
        brush[name], {extent: Math.max(...this.session.map.extent) / 4}, (value) => brush[name] = value ?? brush[name])));
    return html('div', 'stack', strokes.element, slider('radius', 'Radius', {unit: 'm', min: 0.1}), slider('strength', 'Strength', {min: 0, max: 1}));
  }

  #update() {
    for (const update of this.#updates) update();
    const {viewport: {whole, detail}, previewer: {state, milliseconds}, session} = this;
    const grid = whole.heights ? sizeText(whole.heights.size) : '';
    const ready = detail.object.visible ? `Full detail here · ${sizeText(session.map.size)}` : grid && `${grid} · ${Math.round(milliseconds)} ms`;
    const texts = {
      working: 'Working…', refining: whole.isCoarse ? 'Refining…' : ready, detailing: 'Baking this area in full…', ready,
      too_large: `${grid} · too large for full detail in this memory`,
    };
    this.#status.dataset.preview = state;
    setText(this.#status, texts[state]);
    this.#showLegend();
    this.#read(this.#pointer);
  }

  #showLegend() {
    const {session, viewport} = this;
    const {overlay, overlayNode, overlayRange, node, scatters} = viewport.whole;
    const count = scatters.children.find(({name}) => name === session.focus)?.userData.count;
    const canLay = node !== '' && node === session.focus && node !== session.ground && session.graph.signal(node) === NUMBER;
    const key = JSON.stringify([overlayNode, overlayRange, canLay, String(count), viewport.shown.contours && viewport.contourStep]);
    if (key === this.#legendKey) return;
    this.#legendKey = key;
    const parts = [];
    if (overlay?.channels === 1) {
      parts.push(html('strong', {}, overlayNode), String(tidy(overlayRange[0])), html('span', 'scale'), String(tidy(overlayRange[1])),
        button({}, () => session.show({isHeights: true, pinned: undefined}), 'Show as heights'));
    }
    if (canLay) parts.push(button({}, () => session.show({isHeights: false}), 'Lay over the ground'));
    if (count !== undefined) parts.push(count === null ? 'Zoom in to see these points' : `${count.toLocaleString('en')} points`);
    if (viewport.shown.contours) parts.push(html('span', {}, `Contours every ${tidy(viewport.contourStep)} m`));
    this.#legend.replaceChildren(...parts);
  }

  /**
   * The values of the nearest sample, which are those of the bake.
   * @param {PointerEvent | undefined} pointer
   */
  #read(pointer) {
    const point = pointer && this.viewport.pick(pointer);
    const {heights, overlay, overlayNode, depths} = point ? this.viewport.patchAt(point.x, point.z) : this.viewport.whole;
    if (!point || !heights) return setText(this.#readOut, '');
    const [x, z] = heights.snap([point.x, point.z]);
    const [east, south] = heights.cell;
    const rises = [(heights.at(x + east, z) - heights.at(x - east, z)) / east, (heights.at(x, z + south) - heights.at(x, z - south)) / south];
    const slope = Math.atan(Math.hypot(...rises) / 2) * 180 / Math.PI;
    const depth = depths?.at(x, z) ?? 0;
    return setText(this.#readOut, [
      `x ${x.toFixed(1)}`, `z ${z.toFixed(1)}`, `height ${heights.at(x, z).toFixed(2)} m`, `slope ${slope.toFixed(0)}°`,
      depth > 0.005 && `water ${depth.toFixed(2)} m`, overlay?.channels === 1 && `${overlayNode} ${tidy(overlay.at(x, z), 4)}`,
    ].filter(Boolean).join(' · '));
  }
}
