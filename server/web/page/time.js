// Times are shown and entered in the browser's zone.

const dayMs = 24 * 60 * 60 * 1000;

// A date that was given without a time is stored as midnight UTC. It is that date everywhere.
const isPlainDate = time => Date.parse(time) % dayMs === 0;

const twoDigits = n => String(n).padStart(2, "0");

// dateOf returns a time's date, as a date input takes it.
export function dateOf(time) {
  if (isPlainDate(time)) return time.slice(0, 10);
  const date = new Date(time);
  return `${String(date.getFullYear()).padStart(4, "0")}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;
}

export function dateAndTime(time) {
  if (isPlainDate(time)) return dateOf(time);
  const date = new Date(time);
  return `${dateOf(time)} ${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;
}

export const today = () => dateOf(new Date().toISOString());

// localTime returns undefined for an empty or malformed date.
function localTime(date, clock) {
  const time = new Date(`${date}T${clock}`);
  return Number.isNaN(time.getTime()) ? undefined : time.toISOString();
}

export const startOf = date => localTime(date, "00:00:00");
export const endOf = date => localTime(date, "23:59:59.999");

// asItStood returns a memory with its status and outdated claims at the end of a date.
export function asItStood(memory, date) {
  if (!endOf(date) || memory.merged || memory.status === "forgotten" || memory.status === "expired") return memory;
  const then = Date.parse(endOf(date));
  let status = "current";
  if (Date.parse(memory.at) > then) status = "future";
  else if (Date.parse(memory.until) <= then) status = "superseded";
  return { ...memory, status, outdated: memory.outdated?.filter(claim => Date.parse(claim.at) <= then) };
}
