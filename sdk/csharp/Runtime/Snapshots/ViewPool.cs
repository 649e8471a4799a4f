#nullable enable
using System.Collections.Generic;

namespace Shardless
{
    /// <summary>All of its views grow together, so they do so only when an entity enters.</summary>
    internal sealed class ViewPool
    {
        private const int Batch = 8;

        private readonly List<View> all = new List<View>();
        private readonly List<View> free = new List<View>();
        private readonly int ownedCount;
        private int rowCount = 16, cellCount = 64;

        public ViewPool(int ownedCount) => this.ownedCount = ownedCount;

        /// <summary>An empty view.</summary>
        public View Take()
        {
            if (free.Count == 0)
            {
                free.Capacity = all.Count + Batch;
                for (var i = 0; i < Batch; i++) free.Add(new View(this, ownedCount));
                foreach (var each in free) each.Reserve(rowCount, cellCount);
                all.AddRange(free);
            }
            var view = free[free.Count - 1];
            free.RemoveAt(free.Count - 1);
            view.Clear();
            return view;
        }

        public void Give(View view) => free.Add(view);

        public void Grow(int rows, int cells)
        {
            if (rows > rowCount) rowCount = rows * 3 / 2;
            if (cells > cellCount) cellCount = cells * 3 / 2;
            foreach (var view in all) view.Reserve(rowCount, cellCount);
        }
    }
}
