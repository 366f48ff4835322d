import { seeded } from '../../../../src/model/random.ts';

export class Dice {
  private readonly below: (limit: number) => number;

  /** Each case has dice of its own, so that it is the same whichever others run. */
  constructor(seed: number, index: number) {
    this.below = seeded(seeded(seed)(2 ** 30) + index * 7919);
  }

  between(least: number, most: number): number {
    return least + this.below(most - least + 1);
  }

  chance(percent: number): boolean {
    return this.below(100) < percent;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)]!;
  }

  maybe<T>(percent: number, make: () => T): T | undefined {
    return this.chance(percent) ? make() : undefined;
  }

  several<T>(least: number, most: number, make: (at: number) => T): T[] {
    return Array.from({ length: this.between(least, most) }, (_, at) => make(at));
  }

  subset<T>(choices: readonly T[], percent: number): T[] {
    return choices.filter(() => this.chance(percent));
  }
}
