import { endInputRows, writeInputRow, type Patience } from '../../../lib/cluster/link/input-rows.ts';
import type { Uplink, WatchRequest } from '../../../lib/cluster/link/link.ts';
import { BitWriter } from '../../../lib/model/bits.ts';
import type { Model } from '../../../lib/model/model.ts';
import type { NumberedInput } from '../../../lib/protocol/inputs.ts';
import type { UplinkTarget } from '../sessions/upstream.ts';

/** What the next uplink to one zone will carry. */
export class UplinkQueue implements UplinkTarget {
  private readonly inputs = new BitWriter();
  private rest = nothing();

  constructor(
    private readonly model: Model,
    readonly zoneId: string,
  ) {}

  addInputs(seat: number, inputs: readonly NumberedInput[], first: number, patience: Patience): void {
    writeInputRow(this.inputs, this.model, seat, inputs, first, patience);
  }

  addCommands(seat: number, commands: Uint8Array[], asks: number[]): void {
    this.rest.commands.push({ seat, commands, asks });
  }

  addEventAck(seat: number, number: number): void {
    this.rest.eventAcks.push({ seat, number });
  }

  addDetached(seat: number): void {
    this.rest.detached.push(seat);
  }

  addWatchRequest(request: WatchRequest): void {
    this.rest.watches.push(request);
  }

  addEndedWatch(seat: number, target: string): void {
    this.rest.endedWatches.push({ seat, target });
  }

  /** False if there was nothing to send. */
  flushTo(end: { send(uplink: Uplink): void }): boolean {
    const { inputs, rest } = this;
    if (inputs.bitCount === 0 && Object.values(rest).every(({ length }) => length === 0)) return false;
    end.send({ ...rest, inputs: endInputRows(inputs) });
    inputs.reset();
    this.rest = nothing();
    return true;
  }
}

function nothing(): Omit<Uplink, 'inputs'> {
  return { commands: [], eventAcks: [], detached: [], watches: [], endedWatches: [] };
}
