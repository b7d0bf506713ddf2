// Puts a button over the page. Once it is pressed, the next click points instead of acting.
function offer([invitation, instruction]) {
  if (window !== top) return;
  const button = document.createElement("button");
  button.textContent = invitation;
  button.style.cssText = `all: initial; position: fixed; right: 16px; bottom: 16px; z-index: 2147483647; padding: 12px 16px;
    border-radius: 6px; background: #4a50d6; color: white; font: 15px system-ui; cursor: pointer`;
  addEventListener("DOMContentLoaded", () => document.documentElement.append(button));

  let isPointing = false;
  function handle(event) {
    if (!event.isTrusted || !(isPointing || event.target === button)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event.type !== "click") return;
    if (event.target === button) {
      isPointing = !isPointing;
      button.textContent = isPointing ? instruction : invitation;
      return;
    }
    button.remove();
    const [x, y] = [event.clientX, event.clientY];
    const element = { x, y, width: 1, height: 1, label: nodgatePage.label(event.target) };
    const clip = { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight, scale: 1 / devicePixelRatio };
    nodgatePointed(JSON.stringify({ address: location.href, x, y, element, clip }));
  }
  for (const kind of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) addEventListener(kind, handle, true);
}
