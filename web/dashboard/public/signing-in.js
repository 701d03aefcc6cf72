// Unlike a cookie, what is stored here is never shown to another port.
localStorage.setItem('kiln-key', document.querySelector('meta[name=kiln-key]')?.getAttribute('content') ?? '');
location.replace('/');
