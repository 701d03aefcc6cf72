import {icon} from './parts/icons.js';

const KEY = 'kiln-theme';

/**
 * The page follows the system until the button says otherwise.
 * @param {HTMLElement} toggle
 */
export function offerThemes(toggle) {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const systemTheme = () => (system.matches ? 'dark' : 'light');
  const current = () => localStorage.getItem(KEY) ?? systemTheme();
  const other = () => (current() === 'dark' ? 'light' : 'dark');
  const apply = () => {
    document.documentElement.dataset.theme = current();
    toggle.title = toggle.ariaLabel = `Switch to the ${other()} theme`;
    toggle.replaceChildren(icon(other()));
  };
  toggle.addEventListener('click', () => {
    if (other() === systemTheme()) localStorage.removeItem(KEY);
    else localStorage.setItem(KEY, other());
    apply();
  });
  system.addEventListener('change', apply);
  apply();
}
