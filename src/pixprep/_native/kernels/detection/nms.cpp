// A box is held against a vector of kept boxes at a time, and only against those near it: kept
// boxes are listed in each cell of a coarse grid that they cover.
#include "kernels/detection/nms.h"

#include "runtime/interrupt.h"
#include "runtime/scratch.h"
#include "simd/vec.h"

namespace pixprep {
namespace {

constexpr int kMostCells = 64;  // along each axis
constexpr int kMostCellsPerBox = 9;

template <class Real>
struct Box {
    Real low[2], high[2], area, label;

    // An empty or an infinite box has no IoU above 0 with any other.
    bool can_overlap() const { return high[0] > low[0] && high[1] > low[1] && area < Real(__builtin_inf()); }
};

// A few values in order.
struct Sample {
    static constexpr int kSize = 32;

    void add(double value) {
        int i = count++;
        for (; i && values[i - 1] > value; --i) values[i] = values[i - 1];
        values[i] = value;
    }

    double at_eighth(int eighths) const { return values[eighths * (count - 1) / 8]; }

    double values[kSize];
    int count = 0;
};

// The cells along one axis. They go by where most boxes lie, since one stray box must not leave the rest in one cell.
class Ruler {
  public:
    // `solid` is how many of the boxes can overlap.
    template <class Real>
    Ruler(const Box<Real>* boxes, int64_t solid, int axis) {
        const double most_cells = __builtin_sqrt(double(solid) / 64);  // with enough boxes in each to fill some vectors
        if (most_cells < 2) return;
        Sample centres, sizes;
        for (int64_t seen = 0; centres.count < Sample::kSize; ++boxes) {
            if (!boxes->can_overlap() || seen++ < centres.count * (solid / Sample::kSize)) continue;
            centres.add(boxes->low[axis] / 2.0 + boxes->high[axis] / 2.0),
                sizes.add(boxes->high[axis] - boxes->low[axis]);
        }
        const double span = (centres.at_eighth(7) - centres.at_eighth(1)) * 4 / 3 + sizes.at_eighth(4);
        cells = int(clamp<double>(lesser(span / (2 * sizes.at_eighth(5)), most_cells), 1, kMostCells));
        origin_ = (centres.at_eighth(1) + centres.at_eighth(7) - span) / 2, scale_ = cells / span;
    }

    int cell(double position) const { return int(clamp<double>((position - origin_) * scale_, 0, cells - 1)); }

    int cells = 1;

  private:
    double origin_ = 0, scale_ = 0;
};

// Linked lists of boxes, a vector of them to a node.
template <class Real>
class BoxLists {
    using V = Vec<Real>;
    struct Node {
        V left, top, right, bottom, area, label;
        Node* next;
        int used;
    };

  public:
    BoxLists(int64_t lists, int64_t entries) : nodes_(lists + entries / kLanes<Real>), first_(lists), last_(lists) {
        std::memset(first_.data(), 0, first_.bytes());
    }

    void add(int64_t list, const Box<Real>& box) {
        if (!first_[list] || last_[list]->used == kLanes<Real>) {
            Node* const fresh = nodes_.data() + taken_++;
            *fresh = Node{};  // a lane of zeros overlaps nothing
            (first_[list] ? last_[list]->next : first_[list]) = fresh;
            last_[list] = fresh;
        }
        Node& node = *last_[list];
        const int i = node.used++;
        node.left[i] = box.low[0], node.top[i] = box.low[1], node.right[i] = box.high[0], node.bottom[i] = box.high[1];
        node.area[i] = box.area, node.label[i] = box.label;
    }

    bool suppresses(int64_t list, const Box<Real>& box, Real threshold) const {
        const V left = splat(box.low[0]), top = splat(box.low[1]), right = splat(box.high[0]),
                bottom = splat(box.high[1]);
        for (const Node* node = first_[list]; node; node = node->next) {
            const V width = greater(lesser(node->right, right) - greater(node->left, left), V{});
            const V height = greater(lesser(node->bottom, bottom) - greater(node->top, top), V{});
            const V shared = width * height;
            if (any((shared / (node->area + box.area - shared) > threshold) & (node->label == box.label))) return true;
        }
        return false;
    }

  private:
    Scratch<Node> nodes_;
    Scratch<Node*> first_, last_;
    int64_t taken_ = 0;
};

template <class Real>
int64_t nms_as(const View& given, const View& classes, const View& order, Real threshold, const View& kept) {
    const int64_t count = order.shape[0], room = kept.shape[0];
    auto index_of = [&](int64_t rank) { return load<int64_t>(order.data + rank * order.stride[0]); };
    Scratch<Box<Real>> boxes(count);
    int64_t solid = 0;
    for (int64_t rank = 0; rank < count; ++rank) {
        const int64_t index = index_of(rank);
        auto at = [&](int i) { return load<Real>(given.data + index * given.stride[0] + i * given.stride[1]); };
        boxes[rank] = {{at(0), at(1)},
                       {at(2), at(3)},
                       (at(2) - at(0)) * (at(3) - at(1)),
                       load<Real>(classes.data + index * classes.stride[0])};
        solid += boxes[rank].can_overlap();
    }
    const Ruler across(boxes.data(), solid, 0), down(boxes.data(), solid, 1);
    const int64_t large = across.cells * down.cells;  // the list of boxes that cover too many cells
    BoxLists<Real> lists(large + 1, room * lesser<int64_t>(kMostCellsPerBox, large));
    int64_t found = 0;
    for (int64_t rank = 0; rank < count && found < room; ++rank) {
        const Box<Real>& box = boxes[rank];
        if (rank % 4096 == 4095) check_interrupt();
        if (!box.can_overlap()) {
            store(kept.data + found++ * kept.stride[0], index_of(rank));
            continue;
        }
        const int left = across.cell(box.low[0]), right = across.cell(box.high[0]);
        const int top = down.cell(box.low[1]), bottom = down.cell(box.high[1]);
        auto in_any_cell = [&](const auto& test) {
            for (int y = top; y <= bottom; ++y) {
                for (int x = left; x <= right; ++x) {
                    if (test(y * across.cells + x)) return true;
                }
            }
            return false;
        };
        auto suppresses = [&](int64_t list) { return lists.suppresses(list, box, threshold); };
        if (suppresses(large) || in_any_cell(suppresses)) continue;
        store(kept.data + found++ * kept.stride[0], index_of(rank));
        if ((right - left + 1) * (bottom - top + 1) > lesser<int64_t>(kMostCellsPerBox, large)) lists.add(large, box);
        else in_any_cell([&](int64_t list) { return lists.add(list, box), false; });
    }
    return found;
}

}  // namespace

int64_t PIXPREP_ISA::nms(const View& boxes, const View& classes, const View& order, double threshold,
                         const View& kept) {
    return boxes.type == Type::f32 ? nms_as(boxes, classes, order, float(threshold), kept)
                                   : nms_as(boxes, classes, order, threshold, kept);
}

}  // namespace pixprep
