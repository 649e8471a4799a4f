/** A few shapes on a canvas, in whatever units it is scaled to. */
export class Brush {
  constructor(readonly context: CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D) {}

  /** Runs `draw` with the origin moved and turned. */
  at(x: number, y: number, angle: number, draw: () => void): void {
    this.context.save();
    this.context.translate(x, y);
    this.context.rotate(angle);
    draw();
    this.context.restore();
  }

  blob(colour: string, x: number, y: number, width: number, height = width): void {
    this.context.beginPath();
    this.context.ellipse(x, y, width, height, 0, 0, 2 * Math.PI);
    this.fill(colour);
  }

  box(colour: string, x: number, y: number, width: number, height: number): void {
    this.context.fillStyle = colour;
    this.context.fillRect(x, y, width, height);
  }

  polygon(colour: string, points: number[][]): void {
    this.context.beginPath();
    for (const [x, y] of points) this.context.lineTo(x, y);
    this.fill(colour);
  }

  line(colour: string, width: number, points: number[][]): void {
    this.context.beginPath();
    for (const [x, y] of points) this.context.lineTo(x, y);
    this.stroke(colour, width);
  }

  arc(colour: string, width: number, x: number, y: number, radius: number, spread = Math.PI): void {
    this.context.beginPath();
    this.context.arc(x, y, radius, -spread, spread);
    this.stroke(colour, width);
  }

  text(colour: string, text: string, x: number, y: number, size: number): void {
    const { context } = this;
    // Browsers round tiny font sizes, so the text is drawn large and scaled down.
    this.at(x, y, 0, () => {
      context.scale(size / 20, size / 20);
      Object.assign(context, { font: '600 20px system-ui, sans-serif', textAlign: 'center', lineJoin: 'round' });
      Object.assign(context, { strokeStyle: '#0c1710cc', lineWidth: 5, fillStyle: colour });
      context.strokeText(text, 0, 0, 500);
      context.fillText(text, 0, 0, 500);
    });
  }

  private fill(colour: string): void {
    this.context.fillStyle = colour;
    this.context.fill();
  }

  private stroke(colour: string, width: number): void {
    Object.assign(this.context, { strokeStyle: colour, lineWidth: width, lineCap: 'round' });
    this.context.stroke();
  }
}
