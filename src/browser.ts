// The part of the library that needs nothing of Node's, which is built into one file for browsers.
export { check } from './check/check.ts';
export { explain } from './commands/explain.ts';
export { plan } from './commands/plan.ts';
export { simulate } from './commands/simulate.ts';
export { fix } from './fix/fix.ts';
export { parse } from './input/parse/parse.ts';
export { InputError } from './model/errors.ts';
export { size } from './size/index.ts';
export { simulateUpgrade } from './upgrade/simulate-upgrade.ts';
