// Loaded with --import, it stands in for a pod's mounts: the folders in POD_MOUNTS are read from under POD_ROOT.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const { POD_ROOT, POD_MOUNTS } = process.env;
const isMounted = (path) => typeof path === 'string' && POD_MOUNTS.split(':').some((each) => path.startsWith(each));

for (const name of ['accessSync', 'existsSync', 'openSync', 'readFileSync', 'unwatchFile', 'watchFile']) {
  const original = fs[name];
  fs[name] = (path, ...rest) => original(isMounted(path) ? POD_ROOT + path : path, ...rest);
}
syncBuiltinESMExports();
