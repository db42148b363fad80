// Loaded into every Node.js that runs in a copy. It notes each file that is read from the original.
const fs = require("node:fs");
const { fileURLToPath } = require("node:url");

const { LADDER_ORIGINAL: original, LADDER_STRAYS: strays } = process.env;
const append = fs.appendFileSync;

function watch(owner, name) {
  const read = owner[name];
  owner[name] = function (file, ...rest) {
    const path = file instanceof URL && file.protocol === "file:" ? fileURLToPath(file) : file;
    if (typeof path === "string" && path.startsWith(`${original}/`)) {
      if (!path.includes("/node_modules/")) append(strays, `\t${path}\n`);
    }
    return read.call(this, file, ...rest);
  };
}

if (original && strays) {
  watch(fs, "readFileSync");
  watch(fs.promises, "readFile");
  require("node:module").syncBuiltinESMExports();
}
