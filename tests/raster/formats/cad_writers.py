"""Small STEP, IGES and IFC files."""


def exchange(body, schema="AUTOMOTIVE_DESIGN"):
    header = f"FILE_DESCRIPTION((''),'2;1');\nFILE_NAME('','',(''),(''),'','','');\nFILE_SCHEMA(('{schema}'));"
    return f"ISO-10303-21;\nHEADER;\n{header}\nENDSEC;\nDATA;\n{body}\nENDSEC;\nEND-ISO-10303-21;\n"


MILLIMETRE = "(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT(.MILLI.,.METRE.))"
INCH = f"""(CONVERSION_BASED_UNIT('INCH',#20)LENGTH_UNIT()NAMED_UNIT(#22));
#20=LENGTH_MEASURE_WITH_UNIT(LENGTH_MEASURE(2.54E1),#21);#21={MILLIMETRE};
#22=DIMENSIONAL_EXPONENTS(1.,0.,0.,0.,0.,0.,0.)"""


def step(*bodies, unit=MILLIMETRE):
    return exchange(f"""#1=APPLICATION_CONTEXT('');#2=PRODUCT_CONTEXT('',#1,'');#3=PRODUCT_DEFINITION_CONTEXT('',#1,'');
#4={unit};
#5=(NAMED_UNIT(*)PLANE_ANGLE_UNIT()SI_UNIT($,.RADIAN.));#6=DOCUMENT_TYPE('');
#12=UNCERTAINTY_MEASURE_WITH_UNIT(LENGTH_MEASURE(1.E-5),#4,'','');
#7=(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNCERTAINTY_ASSIGNED_CONTEXT((#12))
GLOBAL_UNIT_ASSIGNED_CONTEXT((#5,#4))REPRESENTATION_CONTEXT('',''));
#8=CARTESIAN_POINT('',(0.,0.,0.));#9=DIRECTION('',(0.,0.,1.));#10=DIRECTION('',(1.,0.,0.));
#11=AXIS2_PLACEMENT_3D('',#8,#9,#10);
{"".join(bodies)}""")


def product(n, name, shape="SHAPE_REPRESENTATION('',(#11),#7)", definition="PRODUCT_DEFINITION('','',#{},#3)"):
    """Its definition is entity n, and its shape n + 1."""
    return f"""#{n + 2}=PRODUCT('{name}','{name}','',(#2));#{n + 3}=PRODUCT_DEFINITION_FORMATION('','',#{n + 2});
#{n}={definition.format(n + 3)};#{n + 1}={shape};
#{n + 4}=PRODUCT_DEFINITION_SHAPE('','',#{n});#{n + 5}=SHAPE_DEFINITION_REPRESENTATION(#{n + 4},#{n + 1});\n"""


def ball(n, name="ball", radius=1.0):
    """A red one."""
    return product(n, name, f"ADVANCED_BREP_SHAPE_REPRESENTATION('',(#11,#{n + 10}),#7)") + (
        f"""#{n + 10}=MANIFOLD_SOLID_BREP('',#{n + 11});#{n + 11}=CLOSED_SHELL('',(#{n + 12}));
#{n + 12}=ADVANCED_FACE('',(#{n + 14}),#{n + 13},.T.);#{n + 13}=SPHERICAL_SURFACE('',#11,{radius:f});
#{n + 14}=FACE_BOUND('',#{n + 15},.T.);#{n + 15}=VERTEX_LOOP('',#{n + 16});#{n + 16}=VERTEX_POINT('',#{n + 17});
#{n + 17}=CARTESIAN_POINT('',(0.,0.,{radius:f}));#{n + 18}=COLOUR_RGB('',1.,0.2,0.);
#{n + 19}=FILL_AREA_STYLE_COLOUR('',#{n + 18});#{n + 20}=FILL_AREA_STYLE('',(#{n + 19}));
#{n + 21}=SURFACE_STYLE_FILL_AREA(#{n + 20});#{n + 22}=SURFACE_SIDE_STYLE('',(#{n + 21}));
#{n + 23}=SURFACE_STYLE_USAGE(.BOTH.,#{n + 22});#{n + 24}=PRESENTATION_STYLE_ASSIGNMENT((#{n + 23}));
#{n + 25}=STYLED_ITEM('',(#{n + 24}),#{n + 10});
#{n + 26}=MECHANICAL_DESIGN_GEOMETRIC_PRESENTATION_REPRESENTATION('',(#{n + 25}),#7);\n"""
    )


def use(n, whole, part, x):
    return f"""#{n}=NEXT_ASSEMBLY_USAGE_OCCURRENCE('NAUO{n}',' ',' ',#{whole},#{part},$);
#{n + 1}=PRODUCT_DEFINITION_SHAPE('','',#{n});#{n + 2}=CARTESIAN_POINT('',({x:f},0.,0.));
#{n + 3}=AXIS2_PLACEMENT_3D('',#{n + 2},#9,#10);#{n + 4}=ITEM_DEFINED_TRANSFORMATION('','',#11,#{n + 3});
#{n + 5}=(REPRESENTATION_RELATIONSHIP('','',#{part + 1},#{whole + 1})
REPRESENTATION_RELATIONSHIP_WITH_TRANSFORMATION(#{n + 4})SHAPE_REPRESENTATION_RELATIONSHIP());
#{n + 6}=CONTEXT_DEPENDENT_SHAPE_REPRESENTATION(#{n + 5},#{n + 1});\n"""


def elsewhere(n, path, keyword="APPLIED_DOCUMENT_REFERENCE"):
    """A product whose shape is in another file, as AP214 says it or, with no keyword, AP203."""
    if not keyword:
        definition = f"PRODUCT_DEFINITION_WITH_ASSOCIATED_DOCUMENTS('','',#{{}},#3,(#{n + 6}))"
        return product(n, "far", definition=definition) + f"#{n + 6}=DOCUMENT('','{path}','',#6);\n"
    document = f"#{n + 6}=DOCUMENT_FILE('{path}','','',#6,'',$);"
    return product(n, "far") + f"{document}#{n + 7}={keyword}(#{n + 6},'',(#{n}));\n"


def iges(*entities, unit="2,2HMM"):
    """Each entity is its parameters, its colour and its form. The first is entry 1, the next entry 3, and so on."""
    heading = [",,1Ha,3Ha,b,1Ha,1Ha,32,38,6,308,15,1Ha,1.,", f"{unit},1,1.,15H20200101.000000,1E-6,9.,1Ha,1Ha,11,0;"]
    directory, parameters = [], []
    for text, color, form in entities:
        words = (text + ";").replace(",", ", ").split()
        lines = ["".join(words[at : at + 12]).ljust(64) + f"{len(directory) + 1:8}" for at in range(0, len(words), 12)]
        kind = text.partition(",")[0]
        directory += [
            "".join(f"{field:>8}" for field in fields)
            for fields in ((kind, len(parameters) + 1, *"000000", "00000000"), (kind, 0, color, len(lines), form))
        ]
        parameters += lines
    sections = {"S": [""], "G": heading, "D": directory, "P": parameters, "T": [""]}
    return "".join(f"{line:72}{key}{n:7}\n" for key, lines in sections.items() for n, line in enumerate(lines, 1))


def iges_square(x, color=0):
    corners = f"{x}.,0.,0.,{x + 1}.,0.,0.,{x}.,1.,0.,{x + 1}.,1.,0."
    return f"128,1,1,1,1,0,0,1,0,0,0.,0.,1.,1.,0.,0.,1.,1.,1.,1.,1.,1.,{corners},0.,1.,0.,1.", color, 0


def ifc(walls=1):
    """In millimetres: walls of 2000×200×3000 in a row on one storey, and a room."""
    rows = "".join(
        f"#{n}=IFCWALL('{n:022}',$,'Wall',$,$,#{n + 1},#16,$,$);#{n + 1}=IFCLOCALPLACEMENT($,#{n + 2});"
        f"#{n + 2}=IFCAXIS2PLACEMENT3D(#{n + 3},$,$);#{n + 3}=IFCCARTESIANPOINT(({(n - 100) * 500}.,0.,0.));\n"
        for n in range(100, 100 + 4 * walls, 4)
    )
    listed = ",".join(f"#{n}" for n in range(100, 100 + 4 * walls, 4))
    body = rf"""#1=IFCPROJECT('p',$,'House',$,$,$,$,(#6),#2);#2=IFCUNITASSIGNMENT((#30,#3));
#30=IFCSIUNIT(*,.AREAUNIT.,$,.SQUARE_METRE.);#3=IFCSIUNIT(*,.LENGTHUNIT.,.MILLI.,.METRE.);
#4=IFCCARTESIANPOINT((0.,0.,0.));#5=IFCAXIS2PLACEMENT3D(#4,$,$);
#6=IFCGEOMETRICREPRESENTATIONCONTEXT($,'Model',3,1.E-5,#5,$);#7=IFCLOCALPLACEMENT($,#5);
#8=IFCBUILDINGSTOREY('s',$,'\X2\00C9\X0\tage; l''un',$,$,#7,$,$,.ELEMENT.,0.);#9=IFCRELAGGREGATES('a',$,$,$,#1,(#8));
#10=IFCRELCONTAINEDINSPATIALSTRUCTURE('c',$,$,$,({listed}),#8);#11=IFCDIRECTION((0.,0.,1.));
#13=IFCRECTANGLEPROFILEDEF(.AREA.,$,$,2000.,200.);#14=IFCEXTRUDEDAREASOLID(#13,#5,#11,3000.);
#15=IFCSHAPEREPRESENTATION(#6,'Body','SweptSolid',(#14));#16=IFCPRODUCTDEFINITIONSHAPE($,$,(#15));
#17=IFCCOLOURRGB($,0.,0.,1.);#18=IFCSURFACESTYLESHADING(#17,0.);#19=IFCSURFACESTYLE($,.BOTH.,(#18));
#20=IFCSTYLEDITEM(#14,(#19),$);#21=IFCSPACE('r',$,'Room',$,$,#7,#16,$,.ELEMENT.,$,$);
{rows}"""
    return exchange(body, "IFC4")
