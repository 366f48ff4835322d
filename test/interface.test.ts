import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { publicInterface } from './support/interface.ts';

// Lines are only ever added to this file. Removing one breaks somebody's program.
const released = readFileSync('test/fixtures/interface.txt', 'utf8').trim().split('\n');
const current = publicInterface();

test('nothing that was released has gone', () => {
  expect(released.filter((line) => !current.includes(line))).toEqual([]);
});

test('what is new is recorded', () => {
  expect(current.filter((line) => !released.includes(line))).toEqual([]);
});
