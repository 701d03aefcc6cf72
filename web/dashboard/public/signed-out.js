export {};

const trouble = /** @type {HTMLElement} */ (document.getElementById('trouble'));
const input = /** @type {HTMLInputElement} */ (document.getElementById('join-file'));

/**
 * Resolves to what went wrong, if anything. The token is not kept: it buys a key that is of no use elsewhere.
 * @param {File} file
 */
async function signIn(file) {
  const token = await file.slice(0, 1e6).text().then((text) => JSON.parse(text).token).catch(() => {});
  if (typeof token !== 'string' || !/^[!-~]+$/.test(token)) return `${file.name} is not a join file.`;
  const response = await fetch('/sign-in', {method: 'POST', headers: {'Kiln-Key': token}}).catch(() => {});
  if (!response || response.status >= 500) return 'The farm did not answer. Try again.';
  if (!response.ok) return `${file.name} is not a person’s join file for this farm, or is no longer valid.`;
  localStorage.setItem('kiln-key', (await response.json()).key);
  location.replace('/');
  return '';
}

document.getElementById('choose')?.addEventListener('click', () => input.click());
input.addEventListener('change', async () => {
  if (input.files?.length) trouble.textContent = await signIn(input.files[0]);
  input.value = '';
});
// A link on another site's page brings no cookie, but this page's own requests do. The address must differ to load anew.
if (location.pathname === '/' && (await fetch('/', {method: 'HEAD'})).ok) location.replace(`/index.html${location.hash}`);
else if (location.hash === '#spent') trouble.textContent = 'That link has been used, or is over 10 minutes old. Each link works once.';
