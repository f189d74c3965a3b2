// Numbers and names as people read them.

export function clock(seconds, decimals = 1) {
  const scale = 10 ** decimals;
  const ticks = Math.round(seconds * scale);
  const [minutes, rest] = [Math.floor(ticks / (60 * scale)), (ticks % (60 * scale)) / scale];
  const tail = rest.toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return minutes < 60
    ? `${minutes}:${tail}`
    : `${Math.floor(minutes / 60)}:${`${minutes % 60}`.padStart(2, "0")}:${tail}`;
}

export const spanText = ([start, end]) => `${clock(start)} – ${clock(end)}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const grouped = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
export const fileName = (path) => path.split(/[\\/]/).pop();

export function amountOfVideo({ videos, seconds }) {
  const length =
    seconds < 120
      ? `${Math.round(seconds)} s`
      : seconds < 7200
        ? `${Math.round(seconds / 60)} min`
        : counted(Math.round(seconds / 3600), "hour");
  return `${counted(videos, "video")} (${length})`;
}
