// Files may be dropped on any page. They go to the page for a new job.

/** @typedef {{path: string, file: File}} PickedFile */
/** @typedef {(files: Promise<PickedFile[]>) => void} Receiver */

/** @type {Receiver | undefined} */
let receive;
/** @type {Promise<PickedFile[]> | undefined} */
let waiting;

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<PickedFile[]>}
 */
async function filesUnder(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
    return [{path: entry.fullPath.slice(1), file}];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const files = [];
  // Each read gives a hundred at most.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (entries.length === 0) return files.flat();
    files.push(...await Promise.all(entries.filter(({name}) => !name.startsWith('.')).map(filesUnder)));
  }
}

/** @param {Iterable<File>} files */
export const picked = (files) => [...files].map((file) => ({path: file.webkitRelativePath || file.name, file}));

/**
 * The items can be read only during the event.
 * @param {DataTransfer} transfer
 */
async function filesOf(transfer) {
  const lists = [...transfer.items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? filesUnder(entry) : picked(file ? [file] : []);
  });
  return (await Promise.all(lists)).flat();
}

/** @param {Receiver | undefined} receiver Nothing, when its page closes. */
export function receiveDrops(receiver) {
  receive = receiver;
  if (waiting) receive?.(waiting);
  if (receive) waiting = undefined;
}

/** @param {boolean} isAllowed Otherwise a drop only leads to the page that says why not. */
export function takeDrops(isAllowed) {
  const highlight = (/** @type {boolean} */ isOn) => document.body.classList.toggle('dropping', isOn && isAllowed);
  addEventListener('dragover', (event) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    highlight(true);
  });
  addEventListener('dragleave', ({relatedTarget}) => relatedTarget || highlight(false));
  addEventListener('drop', (event) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    highlight(false);
    if (isAllowed) waiting = filesOf(event.dataTransfer);
    if (receive) receiveDrops(receive);
    else location.hash = '#/new';
  });
}
