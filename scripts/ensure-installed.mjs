// Lets `npm start`, `npm test` and installing from a path work on a fresh clone.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (!existsSync('node_modules/esbuild')) {
  // `npm install --global` passes its settings down, and they must not apply to this folder's own packages.
  const here = '--global=false --location=project --prefix .';
  execSync(`npm ci ${here} --include=dev --ignore-scripts --no-audit --no-fund`, { stdio: ['ignore', 2, 2] });
}
