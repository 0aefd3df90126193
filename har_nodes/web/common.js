// Talking to the server, and putting text on a page.

export const $ = (id) => document.getElementById(id);

// Text only ever enters a page as text, never as HTML.
export function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

// Left alone when it is unchanged, so that a screen reader says it once and a selection holds.
export function say(id, text, className = "") {
  if ($(id).textContent !== text) $(id).textContent = text;
  $(id).className = className;
}

// Seconds as minutes and seconds, such as 1:05.25.
export function clock(seconds, digits = 2) {
  const time = Number(seconds.toFixed(digits));
  return `${Math.floor(time / 60)}:${(time % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0")}`;
}

// Steps of the golden angle keep the colours of any few tracks far apart.
export const personColor = (track) => `hsl(${(200 + 137.5 * track) % 360} 75% 65%)`;

// Gets `path` or, with a `body`, puts it. An error has a `status` only if the server answered.
export async function request(path, body, seconds = 10) {
  const options = body ? { method: "PUT", body: JSON.stringify(body) } : {};
  let response, content;
  try {
    response = await fetch(path, { ...options, signal: AbortSignal.timeout(1000 * seconds) });
    content = await response.json();
  } catch {
    throw new Error("har does not answer");
  }
  if (!response.ok) throw Object.assign(new Error(content.error), { status: response.status });
  return content;
}
