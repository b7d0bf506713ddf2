// The page's storage, which Node does not have. As in a browser, its items are its only listed properties.

const items: Record<string, string> = Object.create({
  getItem: (name: string) => items[name] ?? null,
  setItem: (name: string, value: string) => Object.assign(items, { [name]: value }),
  removeItem: (name: string) => delete items[name],
});

Object.defineProperty(globalThis, "localStorage", { value: items, configurable: true });
