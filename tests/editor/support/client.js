/** Calls an editor as its page does, with no browser. */
export class Client {
  static async signIn(url) {
    const answer = await fetch(url);
    const {origin} = new URL(url);
    const [cookie] = answer.headers.get('set-cookie').split(';');
    const [, key] = /name="kiln-key" content="([^"]*)"/.exec(await answer.text());
    return Object.assign(new Client(), {origin, headers: {cookie, origin, 'kiln-key': key}});
  }

  /** With a body it is a POST. */
  call(path, body, options = {}) {
    const sent = body === undefined ? {} : {method: 'POST', body: Buffer.isBuffer(body) ? body : JSON.stringify(body)};
    return fetch(`${this.origin}/api/${path}`, {headers: this.headers, ...sent, ...options});
  }

  async json(path, body) {
    return (await this.call(path, body)).json();
  }

  /** Each packet's head, with `bytes` to give the floats that it names. */
  async packets(path, body) {
    const all = Buffer.from(await (await this.call(path, body)).arrayBuffer());
    const packets = [];
    for (let at = 0; at < all.length; at += 8 + all.readUInt32LE(at) + all.readUInt32LE(at + 4)) {
      const floats = at + 8 + all.readUInt32LE(at);
      packets.push({...JSON.parse(all.subarray(at + 8, floats)), bytes: ([start, count]) => all.subarray(floats + 4 * start, floats + 4 * (start + count))});
    }
    return packets;
  }

  preview(job, options = {}) {
    return this.packets('preview', {text: typeof job === 'string' ? job : JSON.stringify(job), options});
  }
}
