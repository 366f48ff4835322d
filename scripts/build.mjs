// Bundles the command line and the library into dist/. With --types, also writes the declarations.
import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { build } from 'esbuild';

const release = process.argv.includes('--types');
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
if (release) rmSync('dist', { recursive: true, force: true });

const { outputFiles } = await build({
  entryPoints: {
    cli: 'src/cli/main.ts',
    index: 'src/index.ts',
    worker: 'src/operator/worker.ts',
    'fleet-worker': 'src/cli/fleet-worker.ts',
  },
  outdir: 'dist',
  bundle: true,
  // Each command loads only its own chunks, which keeps start-up short.
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  packages: 'external',
  define: { STOWAGE_VERSION: JSON.stringify(version) },
  write: false,
});

const forBrowsers = { bundle: true, minify: true, target: 'es2023', legalComments: 'eof', write: false };
const page = await build({
  ...forBrowsers,
  outdir: 'dist/page',
  entryPoints: {
    app: 'src/report/html/app/main.tsx',
    style: 'src/report/html/app/style.css',
    engine: 'src/report/html/engine/worker.ts',
  },
});
const browser = await build({
  ...forBrowsers,
  outfile: 'dist/browser.js',
  format: 'esm',
  entryPoints: ['src/browser.ts'],
});
outputFiles.push(...page.outputFiles, ...browser.outputFiles);

// Renamed into place, chunks first, so that a running test never loads half a build.
const isEntry = ({ path }) => Number(/[\\/](cli|index|(fleet-)?worker)\.js$/.test(path));
for (const { path, contents } of outputFiles.toSorted((a, b) => isEntry(a) - isEntry(b))) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, contents);
  chmodSync(`${path}.${process.pid}`, path.endsWith('cli.js') ? 0o755 : 0o644);
  renameSync(`${path}.${process.pid}`, path);
}

if (release) {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  execFileSync(process.execPath, [tsc, '--declaration', '--emitDeclarationOnly', '--outDir', 'dist/types'], {
    stdio: 'inherit',
  });
}
