import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { binary } from './support/control-plane.ts';

const root = mkdtempSync(join(tmpdir(), 'stowage-install-'));
const clone = join(root, 'clone');
// What `npm run` adds would point the commands below back at this checkout.
const PATH = process.env
  .PATH!.split(delimiter)
  .filter((entry) => !entry.includes('node_modules'))
  .join(delimiter);
const outside = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle|config_local|command)|INIT_CWD)/.test(name),
  ),
);
function run(cwd: string, program: string, args: string[], bin = '') {
  const env = { ...outside, PATH: bin + delimiter + PATH };
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, encoding: 'utf8', env });
  expect(status, `${program} ${args.join(' ')}\n${stdout}${stderr}`).toBe(args.at(-1)?.endsWith('# exits 1') ? 1 : 0);
  return stdout;
}

beforeAll(() => {
  const files = run('.', 'git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'])
    .split('\0')
    .filter((file) => file && existsSync(file));
  for (const file of files) cpSync(file, join(clone, file));
  run(clone, 'git', ['init', '-q']);
  run(clone, 'git', ['add', '.']);
  run(clone, 'git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'Copy']);
});
afterAll(() => rmSync(root, { recursive: true, force: true }));

const CONSUMER = `import { check, parse } from 'kube-stowage';
import type { Report } from 'kube-stowage';
const report: Report = check(parse([]), { topology: 'arbiter' });
// @ts-expect-error The types are real.
const wrong: string = report.summary.nodes;
console.log(wrong);
`;

const WALK_THROUGHS = ['chart', 'cloud-upgrade', 'arbiter'];

/** Runs each page's commands in order, on a copy of the package's own examples. */
function expectWalkThroughs(project: string, bin: string) {
  for (const page of WALK_THROUGHS) {
    const cwd = join(project, page);
    cpSync(join(project, 'node_modules/kube-stowage/examples'), join(cwd, 'examples'), { recursive: true });
    const commands = readFileSync(`docs/${page}.md`, 'utf8').match(/(?<=^(\$ )?)stowage .*\bexamples\/.*/gm)!;
    expect(commands.length).toBeGreaterThan(3);
    const path = bin + delimiter + dirname(binary('helm'));
    for (const command of commands) run(cwd, 'bash', ['-c', command], path);
  }
}

function expectWorkingInstall(name: string, from: string) {
  const project = join(root, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{"type": "module"}');
  run(project, 'npm', ['install', '--no-audit', '--no-fund', from]);
  const bin = join(project, 'node_modules', '.bin');
  expect(run(project, join(bin, 'stowage'), ['check', '--topology', 'arbiter'])).toMatch(
    /^No errors or warnings in 3 nodes/,
  );
  expect(run(project, binary('kubectl'), ['stowage', 'plan', '--topology', 'single'], bin)).toMatch(
    /^All \d+ pods placed on 1 node/,
  );
  writeFileSync(join(project, 'use.ts'), CONSUMER);
  run(project, process.execPath, [
    resolve('node_modules/typescript/bin/tsc'),
    '--strict',
    '--module',
    'nodenext',
    '--target',
    'es2023',
    'use.ts',
  ]);
  expect(run(project, process.execPath, ['use.js'])).toBe('3\n');
  expectWalkThroughs(project, bin);
}

test('a git URL installs', () => {
  expectWorkingInstall('from-git', `git+file://${clone}`);
});

test('npm start works on a fresh clone, and npm pack gives a package that installs', () => {
  expect(run(clone, 'npm', ['start'])).toContain('No errors or warnings in 6 nodes');
  const packed = run(clone, 'npm', ['pack', '--silent']).trim().split('\n').at(-1)!;
  expectWorkingInstall('from-pack', join(clone, packed));
});
