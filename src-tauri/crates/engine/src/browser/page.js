// What a visit asks of the page that is open.
window.nodgatePage = (() => {
  const CONTROLS = "a, button, summary, label, input, [role], [onclick], [tabindex]";
  const FIELDS = "input, textarea, select, [contenteditable]";
  const MOST_ELEMENTS = 600;

  const all = (selector) => [...document.querySelectorAll(selector)];
  const plain = (text) => (text ?? "").replace(/\s+/g, " ").trim();
  const lower = (text) => plain(text).toLowerCase();
  const short = (text) => plain(text).slice(0, 60).toWellFormed();
  const isShown = (element) => element.checkVisibility({ visibilityProperty: true }) && element.getClientRects().length > 0;
  const ownText = (element) => plain([...element.childNodes].map((node) => (node.nodeType === Node.TEXT_NODE ? node.data : "")).join(""));
  const names = (element) => [
    element.innerText,
    ...[...(element.labels ?? [])].map((label) => label.innerText),
    ...["aria-label", "placeholder", "title", "alt", "value", "name"].map((name) => element.getAttribute(name)),
  ];

  // By its exact words, then as a selector, then by part of its words. The innermost match wins.
  function find(target, ...kinds) {
    const shown = kinds.map((kind) => all(kind).filter(isShown));
    const named = (matches) =>
      shown
        .map((elements) => elements.filter((element) => names(element).some((name) => matches(lower(name)))))
        .map((found) => found.find((element) => !found.some((other) => other !== element && element.contains(other))))
        .find(Boolean);
    const selected = () => {
      try {
        return all(target).find(isShown);
      } catch {
        return undefined;
      }
    };
    const words = lower(target);
    return words ? (named((name) => name === words) ?? selected() ?? named((name) => name.includes(words))) : undefined;
  }

  const channels = (colour) => /^rgba?\(/.test(colour) && colour.match(/[\d.]+/g).map(Number);
  function luminance(colour) {
    const [red, green, blue] = colour.map((value) => value / 255).map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  }

  // False where it is not one plain colour, or where something else may lie under the text.
  function background(element) {
    for (let own = element; own; own = own.parentElement) {
      const style = getComputedStyle(own);
      const colour = channels(style.backgroundColor);
      if (!colour || style.backgroundImage !== "none") return false;
      if (colour[3] !== 0) return colour.length === 3 && colour;
      if (["absolute", "fixed"].includes(style.position)) return false;
    }
    return getComputedStyle(document.documentElement).colorScheme !== "dark" && [255, 255, 255];
  }

  // By WCAG's level AA.
  function isFaint(element) {
    const style = getComputedStyle(element);
    const colours = [channels(style.color), background(element)];
    if (colours.some((colour) => colour.length !== 3) || element.closest(":disabled")) return false;
    const [dark, light] = colours.map(luminance).sort((a, b) => a - b);
    const isLarge = parseFloat(style.fontSize) >= (style.fontWeight >= 700 ? 18.66 : 24);
    return (light + 0.05) / (dark + 0.05) < (isLarge ? 3 : 4.5);
  }

  const words = () => [document.body?.innerText, ...all("input:not([type=password], [type=hidden]), textarea").map((field) => field.value)].join("\n");

  function label(element) {
    const tag = [element.localName + (element.id && `#${element.id}`), ...element.classList].slice(0, 4).join(".");
    return `<${short(tag)}> ${short(names(element).find(Boolean))}`;
  }

  return {
    words,
    label,
    shows: (text) => lower(words()).includes(lower(text)),
    height: () => document.documentElement.scrollHeight,
    isTooWide: () => document.documentElement.scrollWidth > innerWidth + 1,
    asksForPassword: () => all("input[type=password]").some(isShown),
    links: () => all("a[href]:not([download])").filter((link) => link.origin === location.origin).map((link) => link.href).slice(0, 100),

    barriers: () => [
      ...(plain(document.title) ? [] : [{ kind: "no_title" }]),
      ...(document.documentElement.lang ? [] : [{ kind: "no_language" }]),
      ...all("body *").filter((element) => ownText(element) && isShown(element) && isFaint(element)).slice(0, 100).map((element) => ({ kind: "contrast", detail: short(ownText(element)) })),
    ],

    elements: () =>
      all("body *")
        .filter((element) => (ownText(element) || element.id || element.matches("img, svg, canvas, video, button, input, select, textarea")) && isShown(element))
        .slice(0, MOST_ELEMENTS)
        .map((element) => {
          const box = element.getBoundingClientRect();
          const [x, y, width, height] = [box.x + scrollX, box.y + scrollY, box.width, box.height].map((value) => Math.max(0, Math.round(value)));
          return { x, y, width, height, label: label(element) };
        }),

    // Ends what the page's clock does not move: style sheets' animations, videos and the caret.
    async still() {
      for (const image of all("img[loading=lazy]")) image.loading = "eager";
      scrollTo({ top: 0, left: 0, behavior: "instant" });
      document.activeElement?.style?.setProperty("caret-color", "transparent");
      await nodgateClock.frame();
      for (const animation of document.getAnimations()) {
        if (Number.isFinite(animation.effect?.getComputedTiming().endTime)) animation.finish();
        else animation.cancel();
      }
      for (const drawing of all("svg")) {
        drawing.pauseAnimations();
        drawing.setCurrentTime(0);
      }
      for (const video of all("video")) {
        video.pause();
        video.currentTime = 0;
      }
    },

    point(target) {
      const element = find(target, CONTROLS, "body *");
      if (!element) return null;
      for (const animation of document.getAnimations()) {
        if (Number.isFinite(animation.effect?.getComputedTiming().endTime)) animation.finish();
      }
      element.scrollIntoView({ block: "center", behavior: "instant" });
      const box = element.getClientRects()[0];
      return [box.x + box.width / 2, box.y + box.height / 2];
    },

    // Whether the text is still to be typed. In a list it is chosen at once.
    focus(target, text) {
      const found = find(target, FIELDS);
      const field = found?.control ?? found;
      if (!field) return null;
      field.focus();
      if (!(field instanceof HTMLSelectElement)) {
        field.select?.();
        return true;
      }
      const option = [...field.options].find((option) => [option.label, option.value].map(lower).includes(lower(text)));
      if (!option) return null;
      option.selected = true;
      for (const kind of ["input", "change"]) field.dispatchEvent(new Event(kind, { bubbles: true }));
      return false;
    },
  };
})();
