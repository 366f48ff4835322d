import { execFileSync } from 'node:child_process';
import { chromium, firefox } from 'playwright-core';

export const programPath = (name: string) =>
  execFileSync('sh', ['-c', 'command -v "$0"', name], { encoding: 'utf8' }).trim();

export const launchChromium = () =>
  chromium.launch({
    executablePath: programPath('chromium'),
    chromiumSandbox: process.getuid?.() !== 0,
    args: ['--disable-background-networking'],
  });

/** Debian's own build, driven over WebDriver BiDi. */
export const launchFirefox = () =>
  firefox.launch({ channel: 'moz-firefox', executablePath: programPath('firefox-esr') });
