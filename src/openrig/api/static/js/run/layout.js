// Places steps in columns, left to right, each after those that it waits for.

const GAP_X = 36;
const GAP_Y = 14;

/** Steps in an order in which each comes after those that it waits for, with the links that no path implies. */
function reduced(steps) {
  const byName = new Map(steps.map((step) => [step.name, step]));
  const found = new Map();
  function visit(name) {
    if (!found.has(name)) {
      const before = byName.get(name).after.map(visit);
      const implied = new Set(before.flatMap((one) => [...one.above]));
      const column = Math.max(-1, ...before.map((one) => one.column)) + 1;
      const sources = before.filter((one) => !implied.has(one));
      found.set(name, { step: byName.get(name), column, sources, above: new Set([...implied, ...before]) });
    }
    return found.get(name);
  }
  for (const step of steps) visit(step.name);
  return [...found.values()];
}

/** A link across several columns gets a lane in each, so that it never runs behind a step. */
function columnsOf(boxes) {
  const columns = [];
  const add = (box) => (columns[box.column] ??= []).push(box) && box;
  for (const box of boxes) {
    box.sources = box.sources.map((source) => {
      while (source.column < box.column - 1) {
        source = source.lane ??= add({ column: source.column + 1, sources: [source], width: 0, height: 2 });
      }
      return source;
    });
    add(box);
  }
  return columns;
}

/** `sizeOf` gives a step's {width, height}. Boxes get x and y, and each link is an SVG path. */
export function layOut(steps, sizeOf) {
  const boxes = reduced(steps).map((box) => Object.assign(box, sizeOf(box.step)));
  const columns = columnsOf(boxes);
  const heightOf = (column) => column.reduce((sum, box) => sum + box.height + GAP_Y, -GAP_Y);
  const middle = (box) => box.y + box.height / 2;
  const pull = (box) =>
    box.sources.reduce((sum, source) => sum + middle(source), 0) / (box.sources.length || 1);
  const height = Math.max(0, ...columns.map(heightOf));
  const links = [];
  let x = 0;
  for (const column of columns) {
    const width = Math.max(...column.map((box) => box.width));
    let y = (height - heightOf(column)) / 2;
    for (const box of column.sort((one, other) => pull(one) - pull(other))) {
      Object.assign(box, { x, y });
      y += box.height + GAP_Y;
      for (const source of box.sources) {
        const [from, to, bend] = [middle(source), middle(box), x - GAP_X / 2];
        links.push(
          `M${source.x + source.width},${from}H${x - GAP_X}C${bend},${from} ${bend},${to} ${x},${to}`,
        );
      }
    }
    x += width + GAP_X;
  }
  return { boxes, links, width: Math.max(0, x - GAP_X), height };
}
