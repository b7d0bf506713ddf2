// Builds the page that the shell embeds.

import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

export default defineConfig({
  plugins: [react()],
  build: {
    // The page is read from the program itself, never over a network.
    chunkSizeWarningLimit: 2000,
  },
  // Help shows the guide, which lies outside this folder.
  server: { fs: { allow: [".."] } },
  test: { setupFiles: "test-setup.ts" },
});
