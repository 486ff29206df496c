// Bundles the page, with the licence of each package that is in it.
import { copyFileSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const outdir = "../static";

rmSync(outdir, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["src/main.jsx", "src/style.css"],
  outdir,
  bundle: true,
  // Each language is loaded when a file needs it.
  splitting: true,
  format: "esm",
  minify: true,
  metafile: true,
  legalComments: "none",
  target: ["chrome111", "firefox117", "safari16.5"],
});

const folders = Object.keys(metafile.inputs).flatMap(
  (input) => input.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? [],
);
const licences = [...new Set(folders)].toSorted().map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  if (!file) throw new Error(`${folder} has no licence`);
  return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(`${folder}/${file}`, "utf8")}`;
});
writeFileSync(`${outdir}/licences.txt`, licences.join("\n\n"));
// The page goes last: it is what says that there is a whole build.
for (const name of ["icon.svg", "index.html"]) copyFileSync(`src/${name}`, `${outdir}/${name}`);
