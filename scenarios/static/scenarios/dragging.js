/** Dragging by mouse, pen or finger. The browser's own does not work by touch. */

const LEAST_PIXELS = 6;

/**
 * @param {(event: PointerEvent) => HTMLElement | null} grab Gives what is to follow the pointer, if anything.
 * @param {string} zones A selector.
 * @param {(zone: HTMLElement) => void} drop
 */
export function watchDrags(grab, zones, drop) {
  document.addEventListener("pointerdown", (start) => {
    const ghost = start.button === 0 && grab(start);
    if (!ghost) return;
    const ended = new AbortController();
    /** @type {HTMLElement | null} */
    let zone = null;
    const listen = (type, handle) => document.addEventListener(type, handle, { signal: ended.signal });
    const end = () => {
      ended.abort();
      ghost.remove();
      zone?.classList.remove("over");
    };
    listen("pointermove", ({ clientX, clientY }) => {
      if (!ghost.isConnected && Math.hypot(clientX - start.clientX, clientY - start.clientY) < LEAST_PIXELS) return;
      ghost.style.translate = `${clientX}px ${clientY}px`;
      document.body.append(ghost);
      zone?.classList.remove("over");
      zone = document.elementFromPoint(clientX, clientY)?.closest(zones) ?? null;
      zone?.classList.add("over");
    });
    listen("pointercancel", end);
    listen("pointerup", () => {
      end();
      if (zone) drop(zone);
    });
  });
}
