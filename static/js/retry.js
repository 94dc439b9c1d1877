// The 503 page: once the database is back, it asks again for what the person wanted.

const PAUSE = 2000;

async function tryAgain() {
  const health = await fetch("/health/", { cache: "no-store" }).catch(() => null);
  if (!health?.ok) return setTimeout(tryAgain, PAUSE);
  const form = document.getElementById("again");
  if (form) form.submit();
  else location.reload();
}

setTimeout(tryAgain, PAUSE);
