// A proxy that answers for every host itself, and issues tokens as Claude Code's provider does.
// It prints its port, and then a line for each token. It ends when its input is closed.

const { readFileSync } = require("node:fs");
const pem = readFileSync(process.argv[2]);

const issuer = require("node:https").createServer({ key: pem, cert: pem }, (request, response) => {
  const renews = request.url.endsWith("/oauth/token");
  if (renews) console.log("issued");
  const tokens = { access_token: process.argv[3], refresh_token: "made-up-next", expires_in: 28800 };
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify(renews ? { ...tokens, scope: "user:inference" } : {}));
});
const proxy = require("node:http").createServer();
proxy.on("connect", (_, socket) => {
  socket.write("HTTP/1.1 200 OK\r\n\r\n");
  issuer.emit("connection", socket);
});
proxy.listen(3128, "127.0.0.1", () => console.log(3128));
process.stdin.resume().on("end", () => process.exit());
