/** The part of Lua's C API that is used, as the WebAssembly module exports it. wasmoon's own wrappers are far slower. */
export interface LuaApi {
  readonly HEAPU8: Uint8Array;
  readonly HEAPU32: Uint32Array;
  addFunction(callback: (state: number) => number, signature: 'ii'): number;
  _malloc(bytes: number): number;
  _free(pointer: number): void;
  _lua_gettop(state: number): number;
  _lua_settop(state: number, index: number): void;
  _lua_type(state: number, index: number): number;
  _lua_toboolean(state: number, index: number): number;
  _lua_tonumberx(state: number, index: number, isNumber: 0): number;
  _lua_tolstring(state: number, index: number, length: number): number;
  _lua_pushnil(state: number): void;
  _lua_pushboolean(state: number, value: number): void;
  _lua_pushinteger(state: number, value: bigint): void;
  _lua_pushnumber(state: number, value: number): void;
  _lua_pushlstring(state: number, pointer: number, length: number): void;
  _lua_pushlightuserdata(state: number, pointer: 0): void;
  _lua_pushcclosure(state: number, callback: number, upvalues: 0): void;
  _lua_createtable(state: number, items: number, fields: number): void;
  _lua_rawgeti(state: number, index: number, key: bigint): number;
  _lua_rawseti(state: number, index: number, key: bigint): void;
  _lua_rawset(state: number, index: number): void;
  _lua_next(state: number, index: number): number;
  _lua_checkstack(state: number, slots: number): number;
  _lua_pcallk(state: number, parameters: number, results: number, handler: 0, context: 0, next: 0): number;
}

const TYPE = { nil: 0, boolean: 1, number: 3, string: 4, table: 5 } as const;
/** UTF-8 takes at most this many bytes for each UTF-16 unit. */
const MOST_BYTES = 3;

/** Moves values between JavaScript and one Lua state's stack. */
export class LuaStack {
  private heap: Buffer = Buffer.alloc(0);
  private scratch = { pointer: 0, bytes: 0 };
  private readonly lengthAt: number;

  constructor(
    private readonly api: LuaApi,
    private readonly state: number,
  ) {
    this.lengthAt = api._malloc(4);
  }

  /** Null becomes false, as a reply from Redis does, or else `cjson.null`. */
  push(value: unknown, nullAs: 'false' | 'cjson'): void {
    const { api, state } = this;
    if (typeof value === 'string') return this.pushText(value);
    if (Number.isSafeInteger(value)) return api._lua_pushinteger(state, BigInt(value as number));
    if (typeof value === 'number') return api._lua_pushnumber(state, value);
    if (value === null && nullAs === 'cjson') return api._lua_pushlightuserdata(state, 0);
    if (value === null || typeof value !== 'object') return api._lua_pushboolean(state, value ? 1 : 0);

    api._lua_checkstack(state, 4);
    api._lua_createtable(state, Array.isArray(value) ? value.length : 0, 0);
    if (Array.isArray(value)) {
      return value.forEach((item, i) => {
        this.push(item, nullAs);
        api._lua_rawseti(state, -2, BigInt(i + 1));
      });
    }
    for (const [key, field] of Object.entries(value)) {
      this.pushText(key);
      this.push(field, nullAs);
      api._lua_rawset(state, -3);
    }
  }

  /** A table is an array, unless it has no first item. `index` counts from the bottom. */
  read(index: number): unknown {
    const { api, state } = this;
    const type = api._lua_type(state, index);
    if (type === TYPE.string) return this.readText(index);
    if (type === TYPE.number) return api._lua_tonumberx(state, index, 0);
    if (type === TYPE.boolean) return api._lua_toboolean(state, index) !== 0;
    if (type !== TYPE.table) return null;

    const top = api._lua_gettop(state);
    const items: unknown[] = [];
    api._lua_checkstack(state, 4);
    while (api._lua_rawgeti(state, index, BigInt(items.length + 1)) !== TYPE.nil) {
      items.push(this.read(top + 1));
      api._lua_settop(state, top);
    }
    // The nil that ended the items starts the fields.
    const fields: [string, unknown][] = [];
    while (items.length === 0 && api._lua_next(state, index) !== 0) {
      fields.push([this.readText(top + 1), this.read(top + 2)]);
      api._lua_settop(state, top + 1);
    }
    api._lua_settop(state, top);
    // Lua's order of fields differs from run to run.
    return fields.length > 0 ? Object.fromEntries(fields.sort(([a], [b]) => (a < b ? -1 : 1))) : items;
  }

  /** A number is read as its digits. */
  readText(index: number): string {
    const pointer = this.api._lua_tolstring(this.state, index, this.lengthAt);
    return this.memory().toString('utf8', pointer, pointer + this.api.HEAPU32[this.lengthAt >>> 2]);
  }

  private pushText(text: string): void {
    const { api } = this;
    if (MOST_BYTES * text.length >= this.scratch.bytes) {
      api._free(this.scratch.pointer);
      const bytes = MOST_BYTES * text.length + 1024;
      this.scratch = { pointer: api._malloc(bytes), bytes };
    }
    const { pointer, bytes } = this.scratch;
    api._lua_pushlstring(this.state, pointer, this.memory().write(text, pointer, bytes));
  }

  /** The module's memory moves when it grows. */
  private memory(): Buffer {
    if (this.heap.length !== this.api.HEAPU8.length) this.heap = Buffer.from(this.api.HEAPU8.buffer);
    return this.heap;
  }
}
