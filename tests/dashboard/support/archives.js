import {execFileSync} from 'node:child_process';
import {readFileSync, readdirSync} from 'node:fs';
import {join, relative} from 'node:path';

// Python's zipfile shares no code with the gateway's, and will write any name.
function python(script, input, ...words) {
  return execFileSync('python3', ['-c', `import json, sys, zipfile\n${script}`, ...words], {input, encoding: 'utf8'});
}

/** Each entry has a `name`, and a `file` to copy, or `text` that is repeated `times`. A `link` is a symbolic one. */
export function writeZip(path, entries) {
  python(`
with zipfile.ZipFile(sys.argv[1], "w") as archive:
    for entry in json.load(sys.stdin):
        info = zipfile.ZipInfo(entry["name"])
        info.external_attr = (0o120777 if "link" in entry else 0o100644) << 16
        text = entry.get("link") or entry.get("text", "") * entry.get("times", 1)
        archive.writestr(info, open(entry["file"], "rb").read() if "file" in entry else text, zipfile.ZIP_DEFLATED)
`, JSON.stringify(entries), path);
  return path;
}

/** Each file's bytes in hexadecimal, by its name. */
export function readZip(path) {
  return JSON.parse(python(`
archive = zipfile.ZipFile(sys.argv[1])
print(json.dumps({name: archive.read(name).hex() for name in archive.namelist()}))`, '', path));
}

/** The same for a folder. */
export function readFolder(root, folder = root) {
  return Object.assign({}, ...readdirSync(folder, {withFileTypes: true}).map((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? readFolder(root, path) : {[relative(root, path)]: readFileSync(path, 'hex')};
  }));
}
