// A page's choices live in its address, and each address remembers its scroll, so going back finds it as it was.

/** @param {string} name */
export const parameter = (name) => new URLSearchParams(location.hash.split('?')[1]).get(name) ?? '';

/** @param {Record<string, string>} changes An empty value removes its parameter. */
export function setParameters(changes) {
  const [path, query] = location.hash.split('?');
  const entries = Object.entries({...Object.fromEntries(new URLSearchParams(query)), ...changes});
  const kept = String(new URLSearchParams(entries.filter(([, value]) => value !== '')));
  history.replaceState(null, '', `${path || '#/jobs'}${kept && '?'}${kept}`);
}

/** @param {string} address */
const placeOf = (address) => new URL(address).hash || '#/jobs';

/** @param {string} address The one that is being left. */
export function leavePlace(address) {
  const place = placeOf(address);
  sessionStorage.setItem(`kiln-scroll ${place}`, String(scrollY));
  if (/^#\/jobs(\?|$)/.test(place)) sessionStorage.setItem('kiln-jobs', place);
}

export const rememberedScroll = () => Number(sessionStorage.getItem(`kiln-scroll ${placeOf(location.href)}`));
/** The list of jobs, with its filters and page. */
export const lastJobList = () => sessionStorage.getItem('kiln-jobs') ?? '#/jobs';
