import {Background, ReactFlow, SelectionMode} from '@xyflow/react';
import {createElement} from 'react';
import {createRoot} from 'react-dom/client';
import {html} from '../../dashboard/dom.js';
import {sentence} from '../api.js';
import {groundOf} from '../job/edits.js';
import {COLOR, NUMBER, POINTS} from '../job/graph.js';
import {equal} from '../job/json_text.js';
import {iconButton, isTyping} from '../widgets.js';
import {Card} from './card.js';
import {CARD_WIDTH, cardHeight} from './layout.js';
import {offersOf, searchNodes} from './search.js';

/** @import {Connection, Edge, FinalConnectionState, ReactFlowInstance, ReactFlowProps} from '@xyflow/react' */
/** @import {Session} from '../session.js' */
/** @import {Pair} from '../types.js' */
/** @import {CardNode, Face} from './card.js' */
/** @import {GraphCommands, Site, Wire} from './commands.js' */
/** @import {Thumbnails} from './thumbnails.js' */

const NODE_TYPES = {card: Card};
const FIT = {padding: 0.12, maxZoom: 1};
// Further out than these zooms, the cards lose their small print, and then their ports.
const DISTANCES = {far: 0.5, farthest: 0.25};

/**
 * @param {Connection | Edge} connection
 * @returns {Wire}
 */
const wireOf = ({sourceHandle, target, targetHandle}) => ({source: sourceHandle ?? '', node: target, key: targetHandle ?? ''});

/** The graph, as cards and wires. The library draws them and follows the pointer, and the job stays the only truth. */
export class GraphCanvas {
  /** @type {CardNode[]} */
  #cards = [];
  /** @type {Edge[]} */
  #edges = [];
  /** @type {ReactFlowInstance<CardNode, Edge> | undefined} */
  #flow;
  /** @type {{x: number, y: number} | undefined} Where the pointer is, while it is over the canvas. */
  #pointer;
  /** @type {Edge | undefined} The wire whose end is being moved. */
  #lifted;
  #hasShownNodes = false;
  #hint = html('p', {class: 'hint', role: 'status'});
  #area = html('div', 'flow');
  #root = createRoot(this.#area);

  /**
   * @param {HTMLElement} element
   * @param {Session} session
   * @param {GraphCommands} commands
   * @param {Thumbnails} thumbnails
   */
  constructor(element, session, commands, thumbnails) {
    this.session = session;
    this.commands = commands;
    this.thumbnails = thumbnails;
    this.options = {...this.#viewOptions(), ...this.#wireOptions()};
    element.append(this.#area, this.#hint, html('div', 'strip',
      iconButton('add', 'Add a node (Tab)', () => this.#searchNearSelection()),
      iconButton('search', 'Find a node (Ctrl+F)', () => this.#find()),
      iconButton('arrange', 'Arrange the nodes', () => {
        commands.arrange();
        this.#flow?.fitView(FIT);
      }),
      iconButton('fit', 'Show all nodes (F)', () => this.#flow?.fitView(FIT))));
    // After the preview has been asked for, so that the server works meanwhile.
    for (const signal of [session.doc.changed, session.checked]) signal.listen(() => queueMicrotask(() => this.#update()));
    session.selected.listen(() => {
      this.#update();
      this.#reveal(session.current);
    });
    this.#listen();
    this.#update();
  }

  #listen() {
    const {session, commands} = this;
    this.#area.addEventListener('pointermove', ({clientX: x, clientY: y}) => this.#pointer = {x, y});
    this.#area.addEventListener('pointerleave', () => this.#pointer = undefined);
    this.#area.addEventListener('dblclick', ({target, clientX: x, clientY: y}) => {
      if (target instanceof Element && target.matches('.react-flow__pane')) this.#search({x, y}, {});
    });
    addEventListener('keydown', (event) => {
      if (!isTyping(event) && session.doc.now.text && this.#press(event)) event.preventDefault();
    });
    for (const kind of /** @type {const} */ (['copy', 'cut'])) {
      document.addEventListener(kind, (event) => {
        if (isTyping(event) || session.selection.length === 0 || getSelection()?.toString()) return;
        event.preventDefault();
        event.clipboardData?.setData('text/plain', commands.copy());
        if (kind === 'cut') commands.remove(session.selection);
      });
    }
    document.addEventListener('paste', (event) => {
      if (!isTyping(event)) commands.paste(event.clipboardData?.getData('text/plain') ?? '', this.#pointer && this.#placeAt(this.#pointer));
    });
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} Whether the key was a shortcut.
   */
  #press(event) {
    const {session, commands} = this;
    const key = (event.ctrlKey || event.metaKey ? 'ctrl+' : '') + event.key.toLowerCase();
    const cut = this.#edges.filter(({selected}) => selected).map(wireOf);
    // Elsewhere, Tab moves the keyboard's focus as usual.
    if (key === 'tab' && !event.shiftKey && this.#pointer) this.#searchNearSelection();
    else if (key === 'f' && this.#pointer) this.#flow?.fitView(FIT);
    else if (key === 'ctrl+f') this.#find();
    else if (key === 'ctrl+a') session.select([...session.graph.nodes.keys()]);
    else if (key === 'ctrl+d') commands.paste(commands.copy());
    else if (key !== 'delete' && key !== 'backspace') return false;
    else if (session.selection.length > 0) commands.remove(session.selection);
    else commands.rewire(cut);
    return true;
  }

  /**
   * @param {{x: number, y: number}} point In the window.
   * @returns {Pair}
   */
  #placeAt(point) {
    const {x, y} = this.#flow?.screenToFlowPosition(point) ?? point;
    return [Math.round(x), Math.round(y)];
  }

  #middle() {
    const {left, top, width, height} = this.#area.getBoundingClientRect();
    return {x: left + width / 2 - CARD_WIDTH / 2, y: top + height / 3};
  }

  /**
   * @param {{x: number, y: number}} point
   * @param {Site} site
   */
  #search(point, site, [x, y] = this.#placeAt(point)) {
    const {graph} = this.session;
    const fits = (/** @type {string} */ type) => {
      const declared = graph.typeNamed(type);
      const input = declared?.parameters.find(({name}) => name === 'input' || name === 'a');
      const signal = graph.signal(site.source ?? '');
      return !site.source || !site.place || type === 'include' || (input && (signal === NUMBER || declared?.takes_color.includes(input.name)));
    };
    /** @type {Pair | undefined} */
    const place = site.source && !site.place ? undefined : [site.reader && !site.source ? x - CARD_WIDTH : x, y - 40];
    searchNodes(offersOf(graph.catalogue).filter(({start}) => fits(start.type)), point,
      ({name, start}) => this.commands.add(name, start, {...site, place}));
  }

  /** A node that has an input reads the selection. */
  #searchNearSelection() {
    this.#search(this.#pointer ?? this.#middle(), {source: this.session.focus || undefined});
  }

  #find() {
    const offers = [...this.session.graph.nodes].map(([name, node]) => ({name, help: String(node.type), start: node}));
    searchNodes(offers, this.#middle(), ({name}) => {
      this.session.select([name]);
      this.#reveal(name, true);
    });
  }

  /**
   * Moves the canvas to a node, if it is out of sight.
   * @param {string | undefined} name
   */
  #reveal(name, always = false) {
    const place = this.commands.places.get(name ?? '');
    if (!name || !place || !this.#flow) return;
    const middle = {x: place[0] + CARD_WIDTH / 2, y: place[1] + cardHeight(this.session.graph, name) / 2};
    const {x, y} = this.#flow.flowToScreenPosition(middle);
    const {left, right, top, bottom} = this.#area.getBoundingClientRect();
    const isUnderPointer = this.#area.querySelector('.react-flow__node:hover')?.getAttribute('data-id') === name;
    const margin = this.#flow.getZoom() * CARD_WIDTH / 2;
    const isSeen = isUnderPointer || (x > left + margin && x < right - margin && y > top + margin / 2 && y < bottom - margin / 2);
    if (always || !isSeen) this.#flow.setCenter(middle.x, middle.y, {zoom: Math.max(this.#flow.getZoom(), always ? 0.8 : 0)});
  }

  /** @returns {ReactFlowProps<CardNode, Edge>} */
  #viewOptions() {
    return {
      nodeTypes: NODE_TYPES, minZoom: 0.05, maxZoom: 1.75, deleteKeyCode: null, zoomOnDoubleClick: false,
      multiSelectionKeyCode: ['Control', 'Meta', 'Shift'], selectionMode: SelectionMode.Partial, selectNodesOnDrag: false,
      panOnDrag: [0, 1], onlyRenderVisibleElements: true, edgesFocusable: false, nodeDragThreshold: 3, paneDragThreshold: 3,
      onInit: (flow) => {
        this.#flow = flow;
        this.#update();
      },
      onViewportChange: ({zoom}) => Object.entries(DISTANCES).forEach(([name, limit]) => this.#area.classList.toggle(name, zoom < limit)),
      onNodesChange: (changes) => {
        this.#cards = changes.applyTo(this.#cards);
        if (changes.getByType('select').length > 0) this.session.select(this.#cards.filter(({selected}) => selected).map(({id}) => id));
        if (changes.getByType('position').some(({dragging}) => !dragging)) {
          this.commands.move(this.#cards.map(({id, position: {x, y}}) => [id, [Math.round(x), Math.round(y)]]));
        }
        this.#draw();
      },
      onEdgesChange: (changes) => {
        this.#edges = changes.applyTo(this.#edges);
        this.#draw();
      },
      onNodeClick: (event, {id}) => this.session.current === id && this.session.select([id]),
      onNodeDoubleClick: () => /** @type {HTMLInputElement | null} */ (document.querySelector('input.name'))?.select(),
      onPaneContextMenu: (event) => {
        event.preventDefault();
        this.#search({x: event.clientX, y: event.clientY}, {});
      },
    };
  }

  /** @returns {ReactFlowProps<CardNode, Edge>} */
  #wireOptions() {
    const refusal = (/** @type {Wire} */ {source, node, key}) => this.session.graph.refusal(source, node, key);
    const ports = () => /** @type {HTMLElement[]} */ ([...this.#area.querySelectorAll('.react-flow__handle')]);
    return {
      connectionRadius: 26, connectOnClick: false,
      isValidConnection: (connection) => {
        this.#hint.textContent = refusal(wireOf(connection));
        return this.#hint.textContent === '';
      },
      onConnectStart: (event, {nodeId, handleId, handleType}) => {
        for (const port of ports().filter((each) => !each.classList.contains(handleType ?? ''))) {
          const [from, to] = [{node: nodeId ?? '', key: handleId ?? ''}, {node: port.dataset.nodeid ?? '', key: port.dataset.handleid ?? ''}];
          port.toggleAttribute('data-refused', refusal(handleType === 'source' ? {source: from.key, ...to} : {source: to.key, ...from}) !== '');
        }
      },
      onConnect: (connection) => this.commands.rewire([], wireOf(connection)),
      onConnectEnd: (event, state) => {
        for (const port of ports()) port.removeAttribute('data-refused');
        this.#hint.textContent = '';
        if (!state.isValid && event instanceof MouseEvent) this.#drop({x: event.clientX, y: event.clientY}, state);
      },
      onReconnectStart: (event, edge) => this.#lifted = edge,
      onReconnect: (edge, connection) => this.commands.rewire([wireOf(edge)], wireOf(connection)),
      onReconnectEnd: () => queueMicrotask(() => this.#lifted = undefined),
      onEdgeDoubleClick: ({clientX: x, clientY: y}, edge) => {
        const {source, node, key} = wireOf(edge);
        this.#search({x, y}, {source, reader: {node, key}, place: [0, 0]});
      },
    };
  }

  /**
   * A wire that is let go over a card takes its first free port. Over nothing, it asks for a new node.
   * @param {{x: number, y: number}} point
   * @param {FinalConnectionState} state
   */
  #drop(point, {fromHandle, toHandle}) {
    if (!fromHandle) return;
    const {graph} = this.session;
    const from = {node: fromHandle.nodeId, key: fromHandle.id ?? ''};
    const under = document.elementFromPoint(point.x, point.y);
    const other = toHandle?.nodeId ?? under?.closest('.react-flow__node')?.getAttribute('data-id');
    const cut = this.#lifted ? [wireOf(this.#lifted)] : [];
    if (other && other !== from.node) {
      const isForward = fromHandle.type === 'source';
      const aimed = toHandle?.type !== fromHandle.type ? toHandle?.id : undefined;
      const free = graph.inputs(other).filter(({key, sources}) => (aimed ? key === aimed : sources.length === 0));
      const wires = isForward ? free.map(({key}) => ({source: from.key, node: other, key})) : [{source: aimed ?? other, ...from}];
      const refusals = wires.map(({source, node, key}) => graph.refusal(source, node, key));
      if (refusals.includes('')) this.commands.rewire(cut, wires[refusals.indexOf('')]);
      else this.session.notice.send(refusals[0] ?? `${other} has no free input.`);
    } else if (cut.length > 0) {
      if (!other) this.commands.rewire(cut);
    } else if (under?.matches('.react-flow__pane')) {
      this.#search(point, fromHandle.type === 'source' ? {source: from.key, place: [0, 0]} : {reader: from});
    }
  }

  /**
   * @param {string} name
   * @param {Set<string>} read Every result that something reads.
   * @returns {Face}
   */
  #faceOf(name, read) {
    const {graph, doc, focus, pinned, blocked} = this.session;
    const type = graph.typeOf(name);
    const node = graph.nodes.get(name);
    const signal = graph.signal(name);
    const has = (/** @type {string} */ key) => type?.parameters.some((parameter) => parameter.name === key);
    const families = {
      points: signal === POINTS, color: signal !== NUMBER, water: type?.results.includes('water'),
      landform: type?.results.length || has('lines'), source: !graph.mainInput(name), filter: true,
    };
    const inner = node.type === 'include' ? [...read].filter((reference) => graph.owner(reference) === name) : [];
    const roles = {
      ground: (this.session.ground ?? groundOf(doc.job)) === name, colour: doc.job.color === name, pinned: pinned === name,
      exported: Array.isArray(doc.job.outputs) && doc.job.outputs.some((/** @type {{node?: string}} */ output) => graph.owner(output?.node) === name),
    };
    const [fault] = this.session.faultsOf(name);
    return {
      type: String(node.look ?? node.type),
      family: Object.entries(families).find(([, is]) => is)?.[0] ?? '',
      inputs: graph.inputs(name).map((input) => ({
        key: input.key, isWired: input.sources.length > 0, isMain: Boolean(input.parameter?.required),
        signal: input.key === type?.takes_points ? POINTS : Number(input.parameter?.type === 'color_or_node' && signal === COLOR),
      })),
      results: [...new Set([name, ...graph.results(name), ...inner])].map((reference) => ({reference, signal: graph.signal(reference)})),
      fault: fault ? (fault.place ? `${fault.place}: ${fault.cause}` : sentence(fault.cause)) : '',
      isBlocked: blocked.has(name),
      roles: Object.entries(roles).flatMap(([role, is]) => (is ? [role] : [])),
      focus: graph.owner(focus) === name && focus !== name ? focus : '',
    };
  }

  #update() {
    const {graph, selection} = this.session;
    const oldEdges = new Map(this.#edges.map((edge) => [edge.id, edge]));
    const edges = [...graph.nodes.keys()].flatMap((target) => graph.inputs(target).flatMap(({key, sources}) => (
      [...new Set(sources)].flatMap((reference) => {
        const source = graph.owner(reference);
        const id = JSON.stringify([reference, target, key]);
        const className = `signal-${graph.signal(reference)}${selection.includes(target) || selection.includes(source ?? '') ? ' near' : ''}`;
        const old = oldEdges.get(id);
        if (old?.className === className) return [old];
        return source ? [{id, source, sourceHandle: reference, target, targetHandle: key, className, ariaLabel: `${reference} to ${key} of ${target}`}] : [];
      }))));
    const read = new Set(edges.map(({sourceHandle}) => sourceHandle ?? ''));
    const oldCards = new Map(this.#cards.map((card) => [card.id, card]));
    const cards = [...this.commands.places].map(([id, [x, y]]) => {
      const old = oldCards.get(id);
      const face = this.#faceOf(id, read);
      const thumbnail = this.thumbnails.of(id).image;
      const onFocus = (/** @type {string} */ reference) => this.session.select([id], reference);
      const data = old && equal(old.data.face, face) && old.data.thumbnail === thumbnail ? old.data : {face, thumbnail, onFocus};
      const position = old?.dragging ? old.position : {x, y};
      const selected = selection.includes(id);
      if (old?.data === data && old.selected === selected && equal(old.position, position)) return old;
      return /** @type {CardNode} */ ({...old, id, type: 'card', position, selected, data, ariaLabel: id});
    });
    const isSame = (/** @type {unknown[]} */ a, /** @type {unknown[]} */ b) => a.length === b.length && a.every((item, at) => item === b[at]);
    if (!isSame(cards, this.#cards)) this.#cards = cards;
    if (!isSame(edges, this.#edges)) this.#edges = edges;
    this.#area.classList.toggle('bare', cards.length === 0);
    this.#draw();
    if (this.#flow && !this.#hasShownNodes && this.session.doc.now.text) this.#showAtFirst();
  }

  /** A graph that is too large to read whole starts at its ground. */
  #showAtFirst() {
    this.#hasShownNodes = true;
    const places = [...this.commands.places.values()];
    const width = Math.max(...places.map(([x]) => x)) - Math.min(...places.map(([x]) => x)) + CARD_WIDTH;
    const ground = this.commands.places.get(this.session.graph.owner(groundOf(this.session.doc.job)) ?? '');
    if (ground && width * 0.3 > this.#area.clientWidth) this.#flow?.setCenter(ground[0], ground[1] + 50, {zoom: 0.6});
    else if (places.length > 0) this.#flow?.fitView(FIT);
  }

  /** @type {unknown[]} */
  #drawn = [];

  #draw() {
    if (this.#drawn[0] === this.#cards && this.#drawn[1] === this.#edges) return;
    this.#drawn = [this.#cards, this.#edges];
    this.#root.render(createElement(ReactFlow, /** @type {ReactFlowProps} */ (/** @type {unknown} */ (
      {...this.options, nodes: this.#cards, edges: this.#edges})), createElement(Background, {gap: 22})));
  }
}
