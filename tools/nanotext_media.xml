<tool id="nanotext_media" name="nanotext media" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="BSD-3-Clause">
    <description>suggests culture media</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="edam" operation="2423"/>
    <expand macro="requirements"/>
    <command detect_errors="exit_code" use_shared_home="true"><![CDATA[
@FUNCTIONS@
#if $question.mode == 'genomes'
    $vectors($question.inputs, $model)
#end if
nanotext-media
#if $question.mode == 'genomes'
    --from-file vectors.txt
    --method $question.method
#elif $question.mode == 'like'
    --like=$quote(str($question.like))
#else
    --ingredients=$quote(str($question.ingredients))
#end if
$chosen('--model', $model)
--top $top
@THREADS@
-o result.tsv
    ]]></command>
    <inputs>
        <conditional name="question">
            <param name="mode" type="select" label="Find media">
                <option value="genomes" selected="true">For genomes</option>
                <option value="like">Like a known medium</option>
                <option value="ingredients">Like a recipe</option>
            </param>
            <when value="genomes">
                <expand macro="vectors"/>
                <param argument="--method" type="select" label="Rank by">
                    <option value="ranker" selected="true">What relatives grow on (more accurate)</option>
                    <option value="paper">The nanotext paper's network</option>
                </param>
            </when>
            <when value="like">
                <expand macro="required_text" argument="--like" label="Number or name of the medium" help="For example, 514."/>
            </when>
            <when value="ingredients">
                <expand macro="required_text" argument="--ingredients" label="Ingredients" help="Separated by semicolons: Yeast extract; Tryptone; NaCl."/>
            </when>
        </conditional>
        <expand macro="model"/>
        <expand macro="top" label="Media to list" max="40"/>
    </inputs>
    <outputs>
        <expand macro="table" output="media" title="media" columns="@MEDIA_COLUMNS@">
            <filter>question['mode'] == 'genomes'</filter>
        </expand>
        <expand macro="table" output="similar" title="similar media" columns="query,rank,medium_id,name,similarity,link,collection,ingredients,shared_ingredients">
            <filter>question['mode'] != 'genomes'</filter>
        </expand>
    </outputs>
    <tests>
        <test expect_num_outputs="1">
            <conditional name="question">
                <param name="mode" value="genomes"/>
                <param name="inputs" value="Helicobacter_pylori_G27.tsv.gz" ftype="tabular.gz"/>
            </conditional>
            <param name="top" value="3"/>
            <output name="media">
                <assert_contents>
                    <has_text_matching expression="(?i)Helicobacter_pylori_G27\t\d\t.*blood"/>
                    <has_n_lines n="4"/>
                </assert_contents>
            </output>
        </test>
        <test expect_num_outputs="1">
            <conditional name="question">
                <param name="mode" value="ingredients"/>
                <param name="ingredients" value="Yeast extract; Tryptone; NaCl"/>
            </conditional>
            <output name="similar">
                <assert_contents>
                    <has_text_matching expression="\t1\t.*Tryptone"/>
                    <has_n_lines n="11"/>
                </assert_contents>
            </output>
        </test>
        <test expect_num_outputs="1">
            <conditional name="question">
                <param name="mode" value="like"/>
                <param name="like" value="514"/>
            </conditional>
            <output name="similar">
                <assert_contents>
                    <has_text_matching expression="\n514\t1\t514b\t"/>
                </assert_contents>
            </output>
        </test>
        <test expect_num_outputs="1">
            <conditional name="question">
                <param name="mode" value="genomes"/>
                <param name="inputs" value="counts.tsv" ftype="tabular"/>
                <param name="method" value="paper"/>
            </conditional>
            <param name="top" value="1"/>
            <output name="media">
                <assert_contents>
                    <has_text_matching expression="Vibrio_cholerae_H1_draft\t1\t514\t[^\t]*MARINE BROTH[^\t]*\t0\.99"/>
                    <has_n_lines n="6"/>
                </assert_contents>
            </output>
        </test>
        <expand macro="test_failure" message="nobody's $(broth)">
            <conditional name="question">
                <param name="mode" value="like"/>
                <param name="like" value="nobody's $(broth)"/>
            </conditional>
        </expand>
    </tests>
    <help><![CDATA[
**What it does**

Suggests media on which to try growing an organism, from the recipes in DSMZ's MediaDive and the strains known to grow on
them. It can also list the media that resemble a given medium or recipe.

@HELP_VECTORS@

**Output**

The media for each genome, best first, with their main ``ingredients`` and a ``link`` to the recipe. ``score`` is the probability
that a medium is the one on record for the species; others may work too. ``note`` warns you when no relative has been cultured.
    ]]></help>
    <expand macro="citations"/>
</tool>
