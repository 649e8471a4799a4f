import { defineGame, defineSchema, t } from 'shardless';

const schema = defineSchema({
  world: { width: 512, height: 512, regions: [2, 2], maxSpeed: 50 },
  interest: { radius: 50 },
  avatar: 'player',
  entities: {
    player: { hp: t.int(0, 100).clamp().default(100) },
    arrow: { angle: t.angle(10), archer: t.entity().server(), ticksLeft: t.int(0, 40).default(40).server() },
  },
  commands: { shoot: { angle: t.angle(10) } },
  messages: { hit: { damage: t.int(1, 100) }, respawn: {} },
});

export default defineGame(schema, {
  entities: {
    player: {
      visibleTo: (player) => player.hp > 0,
      commands: {
        shoot(self, { angle }, ctx) {
          if (self.hp === 0) return ctx.reject('you are dead');
          ctx.spawn('arrow', { x: self.x, y: self.y, angle, archer: self.id });
        },
      },
      messages: {
        hit(self, { damage }, ctx) {
          if (self.hp === 0) return;
          self.hp -= damage;
          if (self.hp === 0) ctx.send(self.id, 'respawn', {}, { afterTicks: 60 });
        },
        respawn(self) {
          self.hp = 100;
          self.x = 20;
          self.y = 20;
        },
      },
    },
    arrow: {
      tick(self, ctx) {
        self.x += Math.cos(self.angle) * 30 * ctx.dt;
        self.y += Math.sin(self.angle) * 30 * ctx.dt;
        const target = ctx.nearby(1.5, 'player').find(({ id, hp }) => id !== self.archer && hp > 0);
        if (target) ctx.send(target.id, 'hit', { damage: 50 });
        if (target || --self.ticksLeft === 0) ctx.despawn();
      },
    },
  },
});
