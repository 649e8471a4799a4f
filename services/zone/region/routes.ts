import { instanceName, isSameSpace, MAIN_SITE, type Site } from '../../../lib/schema/spaces.ts';
import type { SchemaSpec } from '../../../lib/schema/spec.ts';
import type { DepartingRow } from '../../../lib/store/store.ts';
import type { Instance } from './instance.ts';
import type { AvatarRecord, Destination, Row, Spot } from './stored-shapes.ts';
import type { Surroundings } from './surroundings.ts';

/** Where an arrived row is to be put, and the space that it is then bound for, if that is not this one. */
export interface Landing {
  at: Pick<Spot, 'x' | 'y' | 'z'>;
  bound: Destination | null;
}

/** Where an avatar's home is after a teleport. */
export function homeAfter(home: Spot | undefined, { key, from }: Destination): Spot | undefined {
  return key === null ? undefined : from?.key === null ? from : home;
}

/** Decides where entities go between spaces, and where they go instead when an instance is full, has failed or has closed. */
export class Routes {
  private readonly middle: Spot;

  constructor(
    { world }: SchemaSpec,
    private readonly surroundings: Surroundings,
    private readonly instance: Pick<Instance, 'state' | 'admits'> | null,
  ) {
    this.middle = { ...MAIN_SITE, x: world.width / 2, y: world.height / 2 };
  }

  /** Whether what goes there stays in this region's space. */
  isHere(site: Site): boolean {
    const own = this.surroundings.site;
    return site.id === undefined ? isSameSpace(site, own) && this.instance?.admits !== false : site.id === own.id;
  }

  homeOf(avatar: Readonly<AvatarRecord> | undefined): Spot {
    return avatar?.home ?? this.middle;
  }

  /** The region of a seamless space that keeps a row while it sleeps, or takes it if its instance has gone. */
  anchorOf(site: Site, at: Pick<Spot, 'x' | 'y'>, avatar: Readonly<AvatarRecord> | undefined): number {
    const { name, x, y } = site.key === null ? { ...at, name: site.name } : this.homeOf(avatar);
    return this.surroundings.regionAt(name, x, y);
  }

  /** How the store is to route a row. What an instance turns back returns to this region. */
  wayTo(
    destination: Destination,
    at: Pick<Spot, 'x' | 'y'>,
    avatar: Readonly<AvatarRecord> | undefined,
  ): Omit<DepartingRow, 'id' | 'row'> {
    if (destination.key === null || destination.id !== undefined)
      return { region: this.anchorOf(destination, at, avatar) };
    return { region: this.surroundings.region, name: instanceName(destination), opens: !destination.spawned };
  }

  /** Null if it has nowhere to go. */
  landingOf(row: Row, turnedBack: boolean): Landing | null {
    const { space = MAIN_SITE as Destination, avatar } = row;
    const state = this.instance?.state ?? 'open';
    const isNamed = space.id === undefined && isSameSpace(space, this.surroundings.site);
    const toHome = (): Landing | null => (avatar ? this.landingAt(this.homeOf(avatar)) : null);
    if (turnedBack || (isNamed && state === 'failed')) {
      const isShut = state !== 'open' && space.from?.id === this.surroundings.site.id;
      return space.from && !isShut ? this.landingAt(space.from) : toHome();
    }
    if (this.isHere(space)) return state === 'open' || !(avatar || space.spawned) ? { at: row, bound: null } : toHome();
    // The store sends a row to its instance for as long as there is one.
    if (space.id !== undefined || (isNamed && space.spawned)) return toHome();
    return { at: row, bound: space };
  }

  private landingAt({ x, y, z, ...site }: Spot): Landing {
    return { at: { x, y, z }, bound: this.isHere(site) ? null : site };
  }
}
