import {call, reasonFor, signOut} from '../api.js';
import {button, html} from '../dom.js';
import {notify} from '../live.js';
import {hasFiles, person} from '../person.js';
import {icon} from './icons.js';
import {actionButton, openDialog} from './widgets.js';

/** The add-on trusts only the certificate that follows the link's #. */
async function makeLink() {
  const {ticket} = await (await call('link', {}, {method: 'POST'})).json();
  return `${location.origin}/sign-in?ticket=${ticket}${person.fingerprint ? `#sha256=${person.fingerprint}` : ''}`;
}

function showAccount() {
  const link = html('code', {class: 'command', hidden: ''});
  const make = actionButton('button primary', async () => {
    try {
      link.textContent = await makeLink();
      link.hidden = false;
    } catch (error) {
      return notify(reasonFor(error));
    }
    // The link is shown, too, for a browser that will not copy it.
    await navigator.clipboard.writeText(link.textContent).then(() => (make.textContent = 'Copied. Make another'), () => {});
  }, 'Make a link');
  const where = location.protocol === 'https:' ? 'another browser, such as your phone’s,' : 'another browser on this machine,';
  openDialog('question', `${person.name}, ${person.role}`,
    html('p', {}, `A link signs in ${where} ${hasFiles() ? 'or Kiln’s add-on in Blender, ' : ''}as you. It works once, within 10 minutes.`),
    link, html('div', 'actions', button('button', signOut, 'Sign out'), make));
}

/** @param {HTMLElement} opener */
export function offerAccount(opener) {
  opener.replaceChildren(icon('person'), html('span', 'clipped', person.name));
  opener.ariaLabel = `Signed in as ${person.name}`;
  opener.hidden = false;
  opener.addEventListener('click', showAccount);
}
