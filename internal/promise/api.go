package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
)

// addModule adds the exported API of the importable packages at and below dir. It reads
// the compiler's export data, so after a build it compiles nothing.
func (s surface) addModule(ctx context.Context, dir string) error {
	listing, err := output(ctx, dir, "go", "list", "-export", "-deps", "-json=ImportPath,Name,Export,DepOnly", "./...")
	if err != nil {
		return err
	}
	exports := map[string]string{}
	var own, public []string
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var p struct {
			ImportPath, Name, Export string
			DepOnly                  bool
		}
		if err := decoder.Decode(&p); err != nil {
			return err
		}
		exports[p.ImportPath] = p.Export
		if p.Name == "main" || p.Export == "" || isInternal(p.ImportPath) {
			continue
		}
		if !p.DepOnly {
			own = append(own, p.ImportPath)
		}
		if !p.DepOnly || strings.HasPrefix(p.ImportPath, modulePrefix) {
			public = append(public, p.ImportPath)
		}
	}
	loader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exports[path])
	})
	packages := map[string]*types.Package{}
	names := publicNames{}
	slices.Sort(public)
	for _, path := range public {
		packages[path], err = loader.Import(path)
		if err != nil {
			return err
		}
		names.learn(packages[path])
	}
	for _, path := range own {
		s.addPackage(packages[path], names)
	}
	return nil
}

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }

func (s surface) addPackage(p *types.Package, names publicNames) {
	s.offer("go package %s", shortPath(p))
	for _, name := range p.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		full := shortPath(p) + "." + name
		switch object := p.Scope().Lookup(name).(type) {
		case *types.Const:
			s.offer("go const %s %s = %s", full, names.write(object.Type()), object.Val().ExactString())
		case *types.Var:
			s.offer("go var %s %s", full, names.write(object.Type()))
		case *types.Func:
			s.offer("go func %s%s", full, names.signature(object.Signature()))
		case *types.TypeName:
			s.addType(full, types.Unalias(object.Type()), names)
		}
	}
}

func (s surface) addType(name string, t types.Type, names publicNames) {
	switch under := t.Underlying().(type) {
	case *types.Interface:
		s.addInterface(name, under, names)
		return
	case *types.Struct:
		s.addStruct(name, under, names)
	default:
		s.offer("go type %s is %s", name, names.write(under))
	}
	if types.Comparable(t) {
		s.offer("go type %s is comparable", name)
	}
	for receiver, spelt := range map[types.Type]string{t: name, types.NewPointer(t): "*" + name} {
		for method := range types.NewMethodSet(receiver).Methods() {
			if method.Obj().Exported() {
				s.offer("go method (%s) %s%s", spelt, method.Obj().Name(), names.signature(method.Type().(*types.Signature)))
			}
		}
	}
}

func (s surface) addStruct(name string, t *types.Struct, names publicNames) {
	s.offer("go type %s is a struct", name)
	for i := range t.NumFields() {
		field := t.Field(i)
		if !field.Exported() {
			continue
		}
		s.offer("go field %s.%s %s", name, field.Name(), names.write(field.Type()))
		if field.Embedded() {
			s.offer("go field %s.%s is embedded", name, field.Name())
		}
		key, _, _ := strings.Cut(reflect.StructTag(t.Tag(i)).Get("json"), ",")
		if key != "" && key != "-" {
			s.offer("go field %s.%s is %q in JSON", name, field.Name(), key)
		}
	}
}

// addInterface offers each method to callers, and demands it of implementers. An interface
// that no outsider can implement may gain methods.
func (s surface) addInterface(name string, t *types.Interface, names publicNames) {
	var methods []string
	sealed := false
	for method := range t.Methods() {
		text := method.Name() + names.signature(method.Signature())
		if !method.Exported() || strings.Contains(text, hidden) {
			sealed = true
			continue
		}
		methods = append(methods, text)
		s.offer("go method (%s) %s", name, text)
	}
	s.offer("go type %s is an interface", name)
	if sealed {
		return
	}
	open := s.offer("go type %s can be implemented", name)
	for _, method := range methods {
		s.demand(open, "%s", method)
	}
}

const modulePrefix = "github.com/memstone/memstone/"

func shortPath(p *types.Package) string { return strings.TrimPrefix(p.Path(), modulePrefix) }

// hidden stands for a type that an outsider cannot name.
const hidden = "<internal>"

// publicNames holds the exported aliases of internal types. A type is written by that
// name, so moving it behind an alias changes no line.
type publicNames map[*types.TypeName]string

func (n publicNames) learn(p *types.Package) {
	for _, name := range p.Scope().Names() {
		alias, ok := p.Scope().Lookup(name).(*types.TypeName)
		if !ok || !alias.Exported() {
			continue
		}
		named, ok := types.Unalias(alias.Type()).(*types.Named)
		if ok && named.Obj().Pkg() != nil && isInternal(named.Obj().Pkg().Path()) && n[named.Obj()] == "" {
			n[named.Obj()] = shortPath(p) + "." + name
		}
	}
}

// write spells a type without the names of parameters, which callers do not depend on.
func (n publicNames) write(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return n.named(t)
	case *types.Pointer:
		return "*" + n.write(t.Elem())
	case *types.Slice:
		return "[]" + n.write(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), n.write(t.Elem()))
	case *types.Map:
		return "map[" + n.write(t.Key()) + "]" + n.write(t.Elem())
	case *types.Signature:
		return "func" + n.signature(t)
	default:
		return types.TypeString(t, shortPath)
	}
}

func (n publicNames) named(t *types.Named) string {
	object := t.Obj()
	var name string
	switch {
	case object.Pkg() == nil:
		name = object.Name()
	case n[object] != "":
		name = n[object]
	case !object.Exported() || isInternal(object.Pkg().Path()):
		return hidden
	default:
		name = shortPath(object.Pkg()) + "." + object.Name()
	}
	var arguments []string
	for argument := range t.TypeArgs().Types() {
		arguments = append(arguments, n.write(argument))
	}
	if len(arguments) > 0 {
		name += "[" + strings.Join(arguments, ", ") + "]"
	}
	return name
}

func (n publicNames) signature(t *types.Signature) string {
	parameters := n.list(t.Params())
	if t.Variadic() {
		last := len(parameters) - 1
		parameters[last] = "..." + strings.TrimPrefix(parameters[last], "[]")
	}
	text := "(" + strings.Join(parameters, ", ") + ")"
	if t.Results().Len() > 0 {
		text += " (" + strings.Join(n.list(t.Results()), ", ") + ")"
	}
	return text
}

func (n publicNames) list(tuple *types.Tuple) []string {
	var list []string
	for v := range tuple.Variables() {
		list = append(list, n.write(v.Type()))
	}
	return list
}
