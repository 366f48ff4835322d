// Each folder of src/ imports only from the layers above it, and the core imports nothing from outside.
import { readdirSync, readFileSync } from 'node:fs';
import { cruise } from 'dependency-cruiser';

const CORE = [
  'model',
  'scheduler',
  'control-plane',
  'scenario',
  'verify',
  'placement',
  'platforms',
  'prepare',
  'rules',
  'check',
  'upgrade',
  'size',
  'fix',
  'commands',
];
const LAYERS = [...CORE, 'input', 'edit', 'report', 'operator', 'cli'];

// The library's `parse`, with all that it imports, must be fit to bundle for a browser.
const PARSING = '^src/input/(parse/|dumps/|(collection|limits|options)[.]ts)';

const forbidden = [
  ...LAYERS.map((layer, at) => ({
    name: `${layer}-imports-only-from-above`,
    from: { path: `^src/${layer}/` },
    to: { path: `^src/(${[...LAYERS.slice(at + 1), 'index'].join('|')})[/.]` },
  })),
  {
    name: 'placement-does-not-simulate',
    from: { path: '^src/placement/' },
    to: { path: '^src/(control-plane|scenario|verify)/' },
  },
  { name: 'every-folder-is-a-layer', from: {}, to: { path: '^src/[^/]+/', pathNot: `^src/(${LAYERS.join('|')})/` } },
  { name: 'core-is-pure', from: { path: `^src/(${CORE.join('|')})/` }, to: { pathNot: '^src/' } },
  { name: 'parsing-uses-no-node-module', from: { path: PARSING }, to: { dependencyTypes: ['core'] } },
  { name: 'parsing-reads-no-files', from: { path: PARSING }, to: { path: '^src/input/', pathNot: PARSING } },
].map((rule) => ({ ...rule, severity: 'error' }));

const { output } = await cruise(['src'], {
  validate: true,
  ruleSet: { forbidden },
  tsPreCompilationDeps: true,
  doNotFollow: { path: 'node_modules' },
});
const { violations, totalCruised } = output.summary;
for (const { rule, from, to } of violations) console.error(`${rule.name}: ${from} imports ${to}`);
console.log(`${totalCruised} modules, ${violations.length} boundary violations`);
// An unsupported TypeScript version makes the scan find nothing and pass.
process.exitCode = violations.length > 0 || totalCruised < LAYERS.length ? 1 : 0;

// One name means one thing, so a search for it finds one definition.
const definedIn = new Map();
for (const file of readdirSync('src', { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.ts'))) {
  const exported = /^export (?:async |abstract )?(?:function\*?|const|class|interface|type) (\w+)/gm;
  for (const [, name] of readFileSync(`src/${file}`, 'utf8').matchAll(exported)) {
    if ((definedIn.get(name) ?? file) !== file) {
      console.error(`${name} is exported by both src/${definedIn.get(name)} and src/${file}`);
      process.exitCode = 1;
    }
    definedIn.set(name, file);
  }
}
