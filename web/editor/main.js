import {button, byId, html, setAttribute, setText} from '../dashboard/dom.js';
import {offerThemes} from '../dashboard/theme.js';
import {causeOf, get} from './api.js';
import {Exports} from './exports.js';
import {GraphCanvas} from './graph/canvas.js';
import {GraphCommands} from './graph/commands.js';
import {Thumbnails} from './graph/thumbnails.js';
import {Inspector} from './inspector/inspector.js';
import {JobDocument} from './job/document.js';
import {FileLink} from './job/file_link.js';
import {parse} from './job/json_text.js';
import {Previewer} from './preview.js';
import {Session} from './session.js';
import {showShortcuts} from './shortcuts.js';
import {offerStarters} from './starters.js';
import {View} from './view/view.js';
import {clamp, drag, iconButton, isTyping} from './widgets.js';

const NOTICE_MS = 5000;

/** @param {Session} session */
function showNotices(session) {
  let timer = 0;
  session.notice.listen((text) => {
    setText(byId('notice'), text);
    clearTimeout(timer);
    timer = setTimeout(() => setText(byId('notice'), ''), NOTICE_MS);
  });
}

/**
 * @param {Session} session
 * @param {FileLink} file
 */
function showFileTrouble(session, file) {
  const settle = (/** @type {'mine' | 'theirs'} */ winner) => file.settle(winner).then(
    (copy) => `${winner === 'mine' ? 'The file’s' : 'Your'} version is kept as ${copy}.`, causeOf).then((text) => session.notice.send(text));
  let shown = '';
  const show = () => {
    const text = file.clash ? `${session.name} was changed by another program, and differs from your edits at ${file.clash.places.join(', ')}.` : file.trouble;
    if (text === shown) return;
    shown = text;
    const choices = file.clash ? [button('button', () => settle('mine'), 'Keep mine'), button('button', () => settle('theirs'), 'Take the file’s')] : [];
    byId('banner').replaceChildren(...(text ? [html('span', {}, text), ...choices] : []));
  };
  file.changed.listen(show);
  show();
}

/**
 * @param {Session} session
 * @param {FileLink} file
 * @param {View | undefined} view
 * @param {boolean} hasFarm
 */
function fillTopBar(session, file, view, hasFarm) {
  const {doc} = session;
  const save = async () => {
    // A value that is still being typed or painted counts.
    if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur();
    await view?.brush.settled;
    return file.save().then(() => true, (error) => {
      session.notice.send(`Not saved. ${causeOf(error)}`);
      return false;
    });
  };
  const travel = async (/** @type {'undo' | 'redo'} */ way) => {
    await view?.brush.settled;
    doc[way]();
  };
  const exports = new Exports(byId('tray'), session, {hasFarm, save});
  const [undo, redo] = [iconButton('undo', 'Undo', () => travel('undo')), iconButton('redo', 'Redo', () => travel('redo'))];
  const faults = button('button quiet faults', () => session.select([session.graph.owner(session.faults[0]?.node) ?? []].flat()));
  byId('actions').prepend(faults, undo, redo, button({class: 'button', title: 'Save (Ctrl+S)'}, save, 'Save'),
    view ? button('button', () => exports.offerRender(view.viewport), 'Render…') : '', button('button primary', () => exports.offerBake(), 'Bake…'),
    iconButton('help', 'Shortcuts', showShortcuts));
  const update = () => {
    const isUnsaved = doc.isChanged || file.isMissing;
    document.title = `${isUnsaved ? '• ' : ''}${session.name} · Kiln`;
    setText(byId('saved'), isUnsaved ? 'Unsaved changes' : 'Saved');
    setAttribute(undo, 'aria-disabled', !doc.canUndo);
    setAttribute(redo, 'aria-disabled', !doc.canRedo);
    faults.hidden = session.faults.length === 0;
    setText(faults, session.faults.length === 1 ? '1 fault' : `${session.faults.length} faults`);
  };
  for (const signal of [doc.changed, file.changed, session.checked]) signal.listen(update);
  update();
  addEventListener('keydown', (event) => {
    const key = (event.ctrlKey || event.metaKey ? 'ctrl+' : '') + event.key.toLowerCase();
    if (key === 'ctrl+s') save();
    else if (isTyping(event)) return;
    else if (key === 'ctrl+z' || key === 'ctrl+y') travel(key === 'ctrl+y' || event.shiftKey ? 'redo' : 'undo');
    else if (key === 'f2') /** @type {HTMLInputElement | null} */ (document.querySelector('input.name'))?.select();
    else if (key === '?') showShortcuts();
    else return;
    event.preventDefault();
  });
  addEventListener('beforeunload', (event) => (file.isAtRisk || exports.running > 0) && event.preventDefault());
}

function offerDivider() {
  const key = 'kiln-editor-divider';
  const place = (/** @type {string} */ share) => byId('work').style.setProperty('--view', share);
  place(localStorage.getItem(key) ?? '60%');
  byId('divider').addEventListener('pointerdown', (press) => drag(press, ({clientY}) => {
    const {top, height} = byId('work').getBoundingClientRect();
    localStorage.setItem(key, `${clamp(100 * (clientY - top) / height, 15, 92)}%`);
    place(localStorage.getItem(key) ?? '');
  }));
}

async function start() {
  const {name, catalogue, has_farm: hasFarm, text, layout, draft, draft_version: draftVersion} = await get('start');
  // With a draft, a file that is half typed can wait.
  if (text.trim() && !draft) parse(text);
  const doc = new JobDocument({text: text.trim() ? text : '', layout: layout ?? {}, pictures: {}});
  const file = new FileLink(doc, draft, draftVersion);
  const session = new Session(name, doc, catalogue);
  const [commands, thumbnails] = [new GraphCommands(session), new Thumbnails(session)];
  const previewer = new Previewer(session, thumbnails);
  previewer.refresh();
  file.inputsChanged.listen(() => previewer.refresh(true));
  setText(byId('name'), name);
  showNotices(session);
  showFileTrouble(session, file);
  new GraphCanvas(byId('graph'), session, commands, thumbnails);
  new Inspector(byId('inspector'), session, commands, thumbnails);
  let view;
  try {
    view = new View(byId('view'), session, commands, previewer);
  } catch (error) {
    byId('view').replaceChildren(html('div', 'empty', html('h2', {}, 'The view needs WebGL 2'), html('p', {}, causeOf(error))));
  }
  fillTopBar(session, file, view, hasFarm);
  if (draft) session.notice.send('Your unsaved work is back.');
  if (!doc.now.text) offerStarters(session);
}

offerThemes(byId('theme'));
offerDivider();
start().catch((error) => setText(byId('banner'), `The job cannot be opened. ${causeOf(error)} Mend that, and load this page again.`));
